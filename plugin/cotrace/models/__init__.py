"""Process discovery, conformance and complexity."""
