"""The version of cotrace."""

__version__ = "0.3.0"
