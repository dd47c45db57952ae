"""Whether two samples differ by more than chance would make them, and by enough to matter."""

from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

LEAST_DISTANCE = 0.1  # Kuiper's; a normal column moves this far with a quarter of its standard deviation
LEAST_EFFECT = 0.2  # Cohen's h: a share from 50% to 60%, from 5% to 10%, or from 0 to 1%


class Chance(NamedTuple):
    """`worth` is what a row of each sample counts for, which is under 1 for rows in groups."""

    rate: float  # of a false finding
    worth: tuple[float, float] = (1, 1)

    def among(self, tests: int) -> Chance:
        return self._replace(rate=self.rate / max(1, tests))


def excesses(then: np.ndarray, now: np.ndarray) -> tuple[float, float]:
    """Of sorted samples: how far `now`'s distribution function falls below, and rises above, `then`'s.

    Their sum is Kuiper's distance, which sees a change of spread as well as one of level.
    """
    both = np.concatenate([then, now])
    gap = np.searchsorted(then, both, "right") / len(then) - np.searchsorted(now, both, "right") / len(now)
    return float(gap.max()), float(-gap.min())


def kuiper_p(distance: float, then: float, now: float) -> float:
    """For samples of these sizes, with Stephens's (1970) correction. Ties make it err high."""
    root = np.sqrt(then * now / (then + now))
    if (scaled := (root + 0.155 + 0.24 / root) * distance) < 0.4:
        return 1.0
    terms = (np.arange(1, 30) * scaled) ** 2
    return float(2 * ((4 * terms - 1) * np.exp(-2 * terms)).sum())


def distance_moved(then: np.ndarray, now: np.ndarray, chance: Chance) -> float:
    """Between sorted samples; 0 if it is too small, or chance could have made it."""
    if not len(then) or not len(now) or (distance := sum(excesses(then, now))) < LEAST_DISTANCE:
        return 0.0
    return distance * (kuiper_p(distance, len(then) * chance.worth[0], len(now) * chance.worth[1]) < chance.rate)


def scale_factor(then: np.ndarray, now: np.ndarray) -> float | None:
    """The roundest factor, from 1.5 up or down, that turns the one sorted sample into the other."""
    if not then.any() or not now.any():
        return None
    old, new = (abs(own[own != 0]) for own in (then, now))
    factor = float(np.median(new) / np.median(old))
    times, before = max(factor, 1 / factor), sum(excesses(then, now))
    for rounded in (10.0 ** round(np.log10(times)), *(float(f"{times:.{digits}g}") for digits in (1, 2)), times):
        if rounded < 1.5 or abs(np.log(rounded / times)) > 0.25:
            continue
        factor = rounded if factor > 1 else 1 / rounded
        # Single precision, or rounding in the division would part values that tie.
        left = sum(excesses(then.astype(np.float32), (now / factor).astype(np.float32)))
        if left < before / 2 and (left < LEAST_DISTANCE / 2 or kuiper_p(left, len(then), len(now)) > 0.01):
            return factor
    return None


def shares_moved(then: np.ndarray, of_then: int, now: np.ndarray, of_now: int, chance: Chance) -> np.ndarray:
    """For each pair of counts, out of these totals, by Fisher's exact test."""
    moved = 2 * np.abs(np.arcsin(np.sqrt(then / of_then)) - np.arcsin(np.sqrt(now / of_now))) >= LEAST_EFFECT
    if moved.any():
        old, new = np.rint(then[moved] * chance.worth[0]), np.rint(now[moved] * chance.worth[1])
        drawn = round(of_now * chance.worth[1])
        urn = (round(of_then * chance.worth[0]) + drawn, old + new, drawn)
        moved[moved] = (
            2 * np.minimum(hypergeom.cdf(new, *urn), hypergeom.sf(new - 1, *urn)) < chance.among(len(then)).rate
        )
    return moved


def group_worth(sizes: np.ndarray) -> float:
    """What a row counts for if the rows of a group are all alike (Kish, 1965)."""
    return float(sizes.sum() / (sizes.astype(float) ** 2).sum())
