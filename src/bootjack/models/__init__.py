"""Building a model, fitting it on one resample, and knowing when it has changed."""
