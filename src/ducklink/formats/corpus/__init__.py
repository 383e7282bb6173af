"""Documents in and out, one module per format. `reading` and `writing` choose among them."""
