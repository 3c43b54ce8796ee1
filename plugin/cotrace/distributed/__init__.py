"""Clustering a log that Dask's workers hold, each running the ordinary code on its own cases."""
