"""DUCK (Atzeni et al., 2023): a bi-encoder whose space is shaped by one box for each relation."""
