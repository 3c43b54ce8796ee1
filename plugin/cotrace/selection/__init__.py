"""What every method shares: the pool, the size floor, choosing k and sampling."""
