"""Dask's workers, and running cotrace's own functions on them. Dask is imported on connecting."""
