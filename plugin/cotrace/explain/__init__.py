"""What sets the clusters apart: names, differences, times, examples and a verdict.

`Explanation` runs the whole procedure. `candidates` counts in each cluster the traits that
may tell it from the others. `rules`, `naming` and `differences` choose among those, `performance`
finds where the time goes, and `verdict` says what holds of the split as a whole. `display` words it
all. Every figure is counted on all cases at hand; a sample only guides the choice of what to say.
"""
