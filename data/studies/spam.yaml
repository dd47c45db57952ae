# For bootjack predict: the spam study of Wager, Hastie and Efron (2014).
# Trying more features at each split makes predictions less stable, which accuracy alone hardly shows.
data: ../spambase.csv
target: type
duplicates: apart  # as in the paper, though it flatters the error rate a little
holdout: 1536
model: random-forest
resamples: 1000
sweep: {max_features: [5, 19, 57]}
