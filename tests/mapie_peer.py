"""MAPIE's outcome intervals, on resamples that we give it."""

import numpy as np
from mapie.regression import JackknifeAfterBootstrapRegressor
from mapie.subsample import Subsample
from sklearn.linear_model import LinearRegression


class GivenResamples(Subsample):
    def __init__(self, trains):
        super().__init__(n_resamplings=len(trains))
        self.trains = trains

    def split(self, X, *_, **__):
        return ((train, np.setdiff1d(np.arange(len(X)), train)) for train in self.trains)


def mapie_interval(trains, x, y, new):
    mapie = JackknifeAfterBootstrapRegressor(LinearRegression(), 0.95, resampling=GivenResamples(trains))
    return mapie.fit_conformalize(x, y).predict_interval(new)[1][:, :, 0]
