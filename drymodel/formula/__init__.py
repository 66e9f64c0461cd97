"""Users' equations: parsing, derivatives and fitting."""
