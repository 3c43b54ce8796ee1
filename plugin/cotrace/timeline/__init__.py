"""When a process changed, and how.

`cases.py` puts a log's cases in the order of their start. `cuts.py` finds where their traits
change, `transitions.py` how quickly, and `edges.py` tells that from the log's own start and end.
`periods.py` compares two periods, for the `history.py` of one log and for the `comparison.py` of a
new log with a saved `baseline.py`.
"""
