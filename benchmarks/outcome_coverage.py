"""How often outcomes fall in their 95% interval, and in the interval for the fitted mean.

python benchmarks/outcome_coverage.py
"""

import numpy as np
from forest_problems import friedman, skewed, step
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestRegressor
from timing import print_header, print_row

import bootjack


def coverage(draw, n, seed):
    generator = np.random.default_rng([n, seed])
    (X, y, _), (new, outcomes, _) = draw(generator, n), draw(generator, 500)
    fitted = bootjack.ForestVariance(RandomForestRegressor(100), random_state=seed, n_jobs=1).fit(X, y)
    tables = fitted.predict_outcome_interval(new), fitted.predict_interval(new)
    return [np.mean((table.iloc[:, -2] <= outcomes) & (outcomes <= table.iloc[:, -1])) for table in tables]


if __name__ == "__main__":
    print_header("Problem", "Rows", "In the outcome interval", "In the fitted mean's interval")
    for name, draw, n in [("Friedman", friedman, 50), ("Skewed errors", skewed, 200), ("Uneven noise", step, 1000)]:
        shares = np.mean(Parallel(2)(delayed(coverage)(draw, n, seed) for seed in range(40)), axis=0)
        print_row(name, f"{n:,}", *(f"{share:.1%}" for share in shares))
