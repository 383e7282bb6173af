"""ducklink beside other entity linkers. Peers import this package too, so it must stay empty."""
