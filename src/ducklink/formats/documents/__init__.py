"""The text that a reader sees in HTML, Markdown, PDF and Word files."""
