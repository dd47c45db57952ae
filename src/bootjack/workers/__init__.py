"""Running many attempts at one job side by side, on one thread each."""
