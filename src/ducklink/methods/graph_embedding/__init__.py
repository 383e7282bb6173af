"""What `feedforward` and `end2end` share: entity vectors, the prior, the threshold and saved networks."""
