"""The columnar event log, and one file per format for reading and writing it."""
