"""The options that every `importance` function takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

import coopgame as cg

FEWEST_REPLICATES, MOST_REPLICATES = 10, 100_000
Interval = Literal["auto", "percentile", "bca"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """Checked options; `regression.importance` describes each."""

    factors: Any = None
    weights: Any = None
    groups: Any = None
    always: Any = None
    missing: str | None = None
    missing_codes: Any = None
    by: Any = None
    cluster: Any = None
    bootstrap: int | None = None
    interval: str = "auto"
    level: float = 0.95
    method: cg.Solver | None = None
    rng: Any = None
    n_jobs: int = -1

    def __post_init__(self) -> None:
        check_choice(
            "missing", self.missing, [None, "drop", "not_applicable", "not_asked", "pairwise"]
        )
        check_choice("interval", self.interval, get_args(Interval))
        if not (isinstance(self.level, Real) and 0 < self.level < 1):
            raise cg.InputError(
                f"level= must lie between 0 and 1, such as 0.95, not {self.level!r}"
            )
        if self.bootstrap and not (
            isinstance(self.bootstrap, int | np.integer)
            and FEWEST_REPLICATES <= self.bootstrap <= MOST_REPLICATES
        ):
            raise cg.InputError(
                f"bootstrap= is a number of resamples from {FEWEST_REPLICATES} to "
                f"{MOST_REPLICATES:,}, such as 1000, not {self.bootstrap!r}"
            )
        if not self.bootstrap and (self.interval, self.level) != ("auto", 0.95):
            raise cg.InputError("interval= and level= describe intervals; add bootstrap=1000")

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Options:
        """The options among a function's arguments, with one generator for all that follows."""
        given = {f.name: arguments.get(f.name, f.default) for f in fields(cls)}
        given["rng"] = cg.as_generator(given["rng"])
        return cls(**given)

    @property
    def reserved(self) -> list[Any]:
        """What labels the rows. Such a column is not a predictor unless it is named as one."""
        return [given for given in (self.weights, self.by, self.cluster) if given is not None]

    def refuse(self, *names: str, because: str) -> None:
        """Raise if any of the named options was given."""
        for name in names:
            if (value := getattr(self, name)) is not None and not (
                np.isscalar(value) and not value
            ):
                raise cg.InputError(f"{name}= cannot be used {because}")


def check_choice(option: str, value: Any, choices: Any) -> None:
    """Raise unless `value` is one of the choices."""
    if not isinstance(value, str | None) or value not in choices:
        named = cg.listed([choice for choice in choices if choice], "or", most=12)
        raise cg.InputError(f"{option}= must be {named}, not {value!r}")
