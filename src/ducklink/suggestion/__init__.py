"""Which mentions of unlabelled text to label first."""
