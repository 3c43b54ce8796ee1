"""A case is a row of traits, and a group of cases is their counts.

`trait.py` says what a trait is, `table.py` which cases have it, `evidence.py` whether groups differ
in it, and `words.py` how it reads.
"""
