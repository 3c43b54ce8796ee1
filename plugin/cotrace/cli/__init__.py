"""The command line: options in, one public call, text out."""
