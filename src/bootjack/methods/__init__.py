"""The resampling methods, a file for each."""
