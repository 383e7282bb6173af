"""What the methods share when they learn: the job, its examples and the loops."""
