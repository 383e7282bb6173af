"""What the web page needs for labelling: mentions to offer, a file of decisions, and learning from it."""
