"""Fourth stage: score the candidates, and decide between the best one and NIL."""
