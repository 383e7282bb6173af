"""Third stage: the features of each candidate. `registry` lists them all."""
