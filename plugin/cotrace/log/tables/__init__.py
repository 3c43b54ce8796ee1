"""Logs as tables. Polars is imported here alone, so that reading XES does without it."""
