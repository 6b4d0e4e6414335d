"""Reports to share, in HTML and Markdown."""
