"""Members, variances and outcome intervals, for `predict` and ForestVariance alike."""
