"""A case is a row of traits, and a group of cases is their counts.

`trait.py` says what a trait is. `table.py` finds which cases have the traits of the control flow,
and `facts.py` all others. `evidence.py` tests whether groups differ in a trait, and `words.py` says
how it reads. `measures.py` has the amounts and outcomes that a user asks to compare groups by.
"""
