# For bootjack predict: a forest predicts the body mass of a quarter of the penguins, with standard errors.
data: ../penguins.csv
target: body_mass_g
holdout: 0.25
model: random-forest
