"""Trained bi-encoders as linking runs them, behind the protocol in `protocol`."""
