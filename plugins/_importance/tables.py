"""An analysis as labelled frames."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame import requests
from coopgame.plugins._importance.analysis import Analysis
from coopgame.plugins._importance.diagnostics import describe_players
from coopgame.plugins._importance.intervals import LEAST_DEFINED, Resamples, envelope
from coopgame.plugins._importance.solving import LEAST_TOTAL, Solving, ranks, shares

PAIRS_AT_ONCE = 2_000


def player_index(labels: Iterable[Hashable], name: str = "predictor") -> pd.Index:
    """Labels as an index, with tuples left whole."""
    return pd.Index(list(labels), name=name, tupleize_cols=False)


def part_table(analysis: Analysis, index: int) -> pd.DataFrame:
    """The main table of all the rows (0) or of a segment."""
    part = analysis.parts[index]
    values, described = part.allocation.values, describe_players(part.model)
    columns: dict[str, Any] = {"shapley": values, "share": shares(values), "rank": ranks(values)}
    columns["sign"] = described.pop("sign")
    if part.allocation.method not in ("exact", "closed form"):
        columns["standard_error"] = part.allocation.standard_error
    if (resamples := analysis.resamples) is not None and analysis.noise_floors is not None:
        # A measure that stays below 1 in every resample is taken to end there.
        most = np.inf if (resamples.replicates.sum(axis=-1) > 1 + 1e-9).any() else 1
        limits = resamples.interval(lambda v: v[..., index, :], [index], (0, most))
        columns["lower"], columns["upper"] = limits
        columns["shuffled"] = analysis.noise_floors[index]
        limits = resamples.interval(lambda v: _drawn_shares(v[..., index, :]), [index], (0, 1))
        limits += _unbounded_shares(resamples)[index]
        columns["share_lower"], columns["share_upper"] = limits
        columns["rank_lower"], columns["rank_upper"] = _rank_limits(resamples, index)
    return pd.DataFrame(columns | described, index=player_index(part.allocation.players))


def _drawn_shares(values: np.ndarray) -> np.ndarray:
    """Shares, which count as beyond any limit in a resample that has no total to share."""
    return values / np.maximum(values.sum(axis=-1, keepdims=True), LEAST_TOTAL)


def _unbounded_shares(resamples: Resamples) -> np.ndarray:
    """NaN for each part whose total or its percentiles reach 0, so that shares have no limit."""
    parts = np.arange(len(resamples.point))
    least = resamples.percentiles(lambda v: v.sum(axis=-1), [parts], resamples.replicates)[0]
    return np.where(np.minimum(least, resamples.point.sum(axis=-1)) > LEAST_TOTAL, 0, np.nan)


def _rank_limits(resamples: Resamples, index: int) -> np.ndarray:
    """Ranks are whole numbers, so their limits are never interpolated or BCa."""
    is_defined = ~np.isnan(resamples.replicates[:, index]).any(axis=1)
    if is_defined.mean() < LEAST_DEFINED:
        return np.full((2, resamples.point.shape[1]), np.nan)
    tails = [(1 - resamples.level) / 2, (1 + resamples.level) / 2]

    def limits(replicates: np.ndarray) -> np.ndarray:
        return np.quantile(ranks(replicates[is_defined, index]), tails, 0, method="inverted_cdf")

    if resamples.freedom is None:
        return limits(resamples.replicates)
    own = ranks(resamples.point[index])
    return envelope(limits(resamples.replicates), limits(resamples.without_chance), own)


def segment_table(analysis: Analysis) -> pd.DataFrame:
    """Each segment's table, under its name and with its base."""
    tables = []
    for index, part in enumerate(analysis.parts[1:], start=1):
        table = part_table(analysis, index)
        table.insert(0, "rows", part.model.rows)
        table.insert(1, "total", part.allocation.values.sum())
        tables.append(table)
    return pd.concat(tables, keys=analysis.segment_names, names=["segment"])


def difference_table(analysis: Analysis) -> pd.DataFrame:
    """For each pair of players, the larger value less the smaller, with its interval."""
    resamples, allocation = _resamples(analysis), analysis.parts[0].allocation
    order = np.argsort(-allocation.values, kind="stable")
    pairs = order[np.array(np.triu_indices(len(order), 1))]
    limits = [
        resamples.interval(lambda v, batch=batch: v[..., 0, batch[0]] - v[..., 0, batch[1]], [0])  # type: ignore[misc]
        for batch in np.array_split(pairs, pairs.shape[1] // PAIRS_AT_ONCE + 1, axis=1)
    ]
    labels = player_index(allocation.players)
    index = pd.MultiIndex.from_arrays(
        [labels[pairs[0]], labels[pairs[1]]], names=["predictor", "other"]
    )
    differences = allocation.values[pairs[0]] - allocation.values[pairs[1]]
    lower, upper = np.hstack(limits)
    return _with_verdict(differences, lower, upper, index)


def segment_difference_table(analysis: Analysis, of: str) -> pd.DataFrame:
    """For each player and pair of segments, the first's share or value less the other's."""
    resamples, names = _resamples(analysis), player_index(analysis.segment_names)
    first, second = np.triu_indices(len(names), 1)

    def differences(values: np.ndarray, shares: Any = _drawn_shares) -> np.ndarray:
        measure = (shares(values) if of == "share" else values).swapaxes(-1, -2)
        return measure[..., first + 1] - measure[..., second + 1]  # (..., players, pairs)

    players = player_index(analysis.design.players)
    index = pd.MultiIndex.from_arrays(
        [players.repeat(len(first)), *(names[np.tile(k, len(players))] for k in (first, second))],
        names=["predictor", "segment", "other"],
    )
    most = 1 if of == "share" else np.inf
    lower, upper = limits = resamples.interval(differences, [first + 1, second + 1], (-most, most))
    if of == "share":
        unbounded = _unbounded_shares(resamples)
        lower, upper = limits + unbounded[first + 1] + unbounded[second + 1]
    return _with_verdict(differences(resamples.point, shares), lower, upper, index)


def member_table(analysis: Analysis) -> pd.DataFrame:
    """Each term's Owen value, under its group."""
    design, terms = analysis.design, tuple(analysis.design.player_of)
    game = analysis.parts[0].model.game({term: design.terms[term] for term in terms})
    precedence = [(m, term) for term in terms for m in design.margins.get(term, []) if m in terms]
    request = requests.Restricted.of(terms, list(design.groups.values()), precedence)
    solving = Solving(request, analysis.options.method, analysis.options.n_jobs)
    owen = solving.solve(game, solving.choose(game), analysis.seed)
    columns = {"owen": owen.values, "share": shares(owen.values)}
    if owen.method != "exact":
        columns["standard_error"] = owen.standard_error
    index = pd.MultiIndex.from_arrays(
        [player_index(design.player_of.values(), "group"), player_index(terms)]
    )
    place = {player: position for position, player in enumerate(design.players)}
    order = np.argsort([place[player] for player in design.player_of.values()], kind="stable")
    return pd.DataFrame(columns, index=index).iloc[order]


def measure_table(analysis: Analysis, names: Sequence[str]) -> pd.DataFrame:
    """The Shapley value beside the named measures, or beside all that the model has."""
    if analysis.design.precedence:
        raise cg.InputError(
            "the other measures let an interaction enter without its main effects, so they would "
            "change with the coding; put it in a group with them, or pass them as always="
        )
    part = analysis.parts[0]
    columns, measures = {"shapley": part.allocation.values}, part.model.measures(part.game)
    for name in names or measures:
        if name not in measures:
            raise cg.InputError(
                f"the measures of {part.model.statistic} are {cg.listed(measures)}, not {name!r}"
            )
        try:
            columns[name] = measures[name]()
        except cg.TooLarge as error:
            if names:
                raise
            warnings.warn(f"{name} is left out: {error}", cg.CoopGameWarning, stacklevel=3)
    return pd.DataFrame(columns, index=player_index(part.allocation.players))


def _resamples(analysis: Analysis) -> Resamples:
    if analysis.resamples is None:
        raise cg.InputError("intervals for differences need resamples; pass bootstrap=1000")
    return analysis.resamples


def _with_verdict(
    differences: np.ndarray, lower: np.ndarray, upper: np.ndarray, index: pd.Index
) -> pd.DataFrame:
    columns = {"difference": differences, "lower": lower, "upper": upper}
    columns["clear"] = (lower > 1e-12) | (upper < -1e-12)
    return pd.DataFrame({name: column.ravel() for name, column in columns.items()}, index=index)
