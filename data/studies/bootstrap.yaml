# Out-of-bag accuracy of a default XGBoost classifier.
data:
  generator: make_classification
  params: {n_samples: 1000, n_classes: 2, random_state: 42}
model: xgboost
method: bootstrap
resamples: 100
metrics: [accuracy]
