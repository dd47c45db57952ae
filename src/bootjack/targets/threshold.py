"""Where a probability becomes a yes: a number, or a rule for choosing one."""

import re
from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

_NAMES = frozendict(false_positive="fp", false_negative="fn", sensitivity="recall")
_FORMS = "use a probability such as 0.2, a recall to reach as in recall=0.9, or costs as in fp=1,fn=5"


class Threshold(NamedTuple):
    """One of these is set."""

    value: float | None = None
    recall: float | None = None
    costs: tuple[float, float] | None = None  # of a false positive and of a false negative

    @classmethod
    def of(cls, given: Any) -> Threshold:
        try:
            if not isinstance(given, Mapping):
                pairs = [
                    part.rpartition("=")
                    for part in re.split(r"[,;]\s*|\s+", re.sub(r"\s*[=:]\s*", "=", str(given).strip()))
                ]
                given = {name: value for name, _, value in pairs} if len(pairs) == len({p[0] for p in pairs}) else {}
            numbers = {
                _NAMES.get(key := str(name).lower().replace("-", "_"), key): float(v) for name, v in given.items()
            }
        except TypeError, ValueError:
            raise ValueError(_FORMS) from None
        if numbers.keys() == {""} and 0 <= numbers[""] <= 1:
            return cls(value=numbers[""])
        if numbers.keys() == {"recall"} and 0 < numbers["recall"] <= 1:
            return cls(recall=numbers["recall"])
        if numbers.keys() == {"fp", "fn"} and all(0 < cost < inf for cost in numbers.values()):
            return cls(costs=(numbers["fp"], numbers["fn"]))
        raise ValueError(_FORMS)

    def __str__(self) -> str:
        """As a study holds it."""
        if self.costs:
            return f"fp={self.costs[0]:.12g},fn={self.costs[1]:.12g}"
        return repr(self.value) if self.recall is None else f"recall={self.recall!r}"

    @property
    def aim(self) -> str:
        if self.costs:
            return (
                f"the least cost, at {self.costs[0]:g} for a false positive and {self.costs[1]:g} for a false negative"
            )
        return f"a recall of {self.recall:g}"
