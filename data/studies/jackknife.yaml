# Leave-one-out RMSE of an XGBoost regressor.
data:
  generator: make_regression
  params: {n_samples: 100, n_features: 5, noise: 0.1, random_state: 42}
model: xgboost
params: {n_estimators: 100, learning_rate: 0.1, random_state: 42}
method: jackknife
metrics: [rmse]
