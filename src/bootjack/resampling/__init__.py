"""Which rows each resample trains on and holds out."""
