"""Trace summaries, edit distance, search and the hierarchy (Nguyen et al.)."""
