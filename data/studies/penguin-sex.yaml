# Can a penguin's sex be told from its species and measurements? 11 birds have none recorded.
data: ../penguins.csv
target: sex
positive: female
drop: [year]
metrics: [accuracy, roc_auc, brier]
nightly:
  cron: 0 2 * * *
  floors: {accuracy: 0.85}
  keep: 14
