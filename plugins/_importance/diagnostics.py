"""What the full model says of each player, and what is wrong with the predictors."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.intervals import LEAST_DEFINED
from coopgame.plugins._importance.model import Model

MOST_DEPENDENCIES_NAMED = 5
FEW_CLUSTERS = 20
DRAWN = 1 - np.exp(-1)  # the share of the rows that a resample holds


def describe_players(model: Model) -> dict[str, Any]:
    """Each player's sign, coefficient and variance inflation factor, as columns of a table."""
    design = model.design
    directions, coefficients = model.directions(), model.coefficients()
    signs = np.where(abs(directions) > 1e-12, np.sign(directions), 0).astype(int)
    own = [[c for c in run if c not in design.gap_indicators] for run in design.players.values()]
    return {
        "sign": [signs[run[0]] if len(run) == 1 else 0 for run in own],
        "coefficient": [coefficients[run[0]] if len(run) == 1 else np.nan for run in own],
        "vif": _inflations(model, own),
    }


def _inflations(model: Model, runs: list[list[int]]) -> list[float]:
    """Variance inflation factors; for several columns, that of Fox and Monette (1992)."""
    reduction = model.reduction
    kept, inverse = reduction.pseudoinverse
    row_of, entangled = {column: row for row, column in enumerate(kept)}, set(reduction.entangled)
    single = (inverse**2).sum(axis=1)

    def inflation(run: list[int]) -> float:
        if not reduction.deviations[run].any():
            return np.nan
        if entangled.intersection(run):
            return np.inf
        if len(run) == 1:
            return single[row_of[run[0]]]
        columns, rows = reduction.factor[:, run], inverse[[row_of[column] for column in run]]
        return float(np.linalg.det((columns.T @ columns) @ (rows @ rows.T)))

    return [inflation(run) for run in runs]


def predictor_cautions(model: Model) -> list[str]:
    """Constant predictors, and those that others determine, in plain words."""
    design, reduction = model.design, model.reduction
    if not reduction.dependencies:
        return []
    cautions = []
    constant = [term for term, run in design.terms.items() if not reduction.deviations[run].any()]
    if constant:
        cautions.append(f"Constant, and so explaining nothing: {cg.listed(constant)}.")
    if model.rows is not None and reduction.rank >= model.rows - 1:
        return cautions  # then everything depends on everything, which the model itself says

    circles = dict.fromkeys(
        tuple(dict.fromkeys(map(design.term_of, sorted([column, *others]))))
        for column, others in reduction.dependencies.items()
        if column not in design.gap_indicators
    )
    named = [cg.listed(terms) for terms in circles if len(terms) > 1]
    if len(named) > MOST_DEPENDENCIES_NAMED:
        named[MOST_DEPENDENCIES_NAMED:] = [f"and {len(named) - MOST_DEPENDENCIES_NAMED} more sets"]
    if named:
        cautions.append(
            "These predictors duplicate or exactly determine one another, so they divide what "
            f"they explain, and the data cannot tell their effects apart: {'; '.join(named)}."
        )
    return cautions


def resampling_cautions(model: Model, total: int, defined: int, what: str) -> list[str]:
    """What may be wrong with `what`, the intervals or standard errors, from so many resamples."""
    design, cautions = model.design, []
    if defined < total:
        is_enough = defined >= LEAST_DEFINED * total
        sequel = f"the {what} rest on the others" if is_enough else f"there are no {what}"
        cautions.append(
            f"In {total - defined:,} of {total:,} resamples the fit was undefined, as when the "
            f"outcome does not vary or is fitted perfectly, or too few rows remain; {sequel}."
        )
    if design.clusters is not None and (count := len(set(design.clusters))) < FEW_CLUSTERS:
        cautions.append(f"The {what} from only {count} clusters may overstate the precision.")
    if DRAWN * design.rows <= model.reduction.rank + 1:
        cautions.append(
            f"Most resamples of only {design.rows} rows can be fitted perfectly, "
            f"so the {what} say little."
        )
    return cautions


def data_remarks(design: Design) -> list[str]:
    """What was noticed in the data, and how many rows were dropped."""
    remarks = list(design.remarks)
    if dropped := design.given_rows - design.rows:
        reason = "a missing value" + ("" if design.weights is None else " or no weight")
        remarks.append(f"Dropped {dropped:,} of {design.given_rows:,} rows for {reason}.")
    return remarks


def sign_remarks(table: pd.DataFrame) -> list[str]:
    """Which players' coefficients contradict their signs, the most important first."""
    ranked = table.sort_values("rank", kind="stable")
    if opposed := list(ranked.index[ranked["sign"] * ranked["coefficient"] < 0]):
        return [
            "A sign is that of the correlation with the outcome. A coefficient holds the other "
            f"predictors fixed, and points the other way for {cg.listed(opposed, most=4)}."
        ]
    return []


def level_remarks(model: Model) -> list[str]:
    """Which level the sign of each two-level factor refers to."""
    design = model.design
    names = [
        design.names[run[0]]
        for player, run in design.players.items()
        if len(run) == 1
        and design.names[run[0]].endswith("]")
        and design.names[run[0]] != player
        and model.reduction.deviations[run[0]]
    ]
    return [f"Signs and coefficients of factors refer to {cg.listed(names)}."] if names else []
