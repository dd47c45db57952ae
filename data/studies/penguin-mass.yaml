# Body mass in grams, from a linear model.
data: ../penguins.csv
target: body_mass_g
model: linear
metrics: [rmse, r2]
