"""The HTTP server: a JSON API, a web page, and the protocols that other tools speak."""
