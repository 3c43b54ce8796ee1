"""Process maps and the HTML page."""
