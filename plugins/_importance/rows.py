"""Choose the rows that a model uses, and build its design from them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.files import find_column
from coopgame.plugins._importance.coding import Memory, code_factor, code_terms
from coopgame.plugins._importance.design import Design, margins_of
from coopgame.plugins._importance.expansion import refuse_width
from coopgame.plugins._importance.formulas import Factor
from coopgame.plugins._importance.non_answers import NonAnswers
from coopgame.plugins._importance.options import Options
from coopgame.plugins._importance.recipe import Recipe, filled
from coopgame.plugins._importance.specification import Specification, aligned, as_names
from coopgame.plugins._importance.usable import gap_remarks, gaps_of, usable_rows
from coopgame.plugins._importance.variables import (
    Variable,
    read_variable,
    under_labels,
)

# Sums of larger weights could overflow.
LARGEST_WEIGHT = 1e150


def build_design(specification: Specification, options: Options) -> Design:
    """Read the columns that a model needs, once, and keep the rows that it can use."""
    model, factors = completed(specification, options)
    variables = read_variables(model, factors, options)
    # For a column of text, `region` and `C(region)` are one factor.
    model = model.with_levels(n for n, v in variables.items() if isinstance(v, pd.Categorical))
    labels = read_row_labels(model.frame, options, model.value_labels)

    gaps = gaps_of(variables)
    kept = usable_rows(model, gaps, labels, options)
    if not kept.all():
        for name, values in variables.items():  # one at a time, so as not to hold two copies
            variables[name] = values[kept]

    gapped = [name for name, gap in gaps.items() if gap[kept].any()]
    counts = {n: v.value_counts() for n, v in variables.items() if isinstance(v, pd.Categorical)}
    return replace(
        coded_design(model, variables, kept, labels, options, {}),
        remarks=(*model.remarks, *lone_levels(counts), *gap_remarks(gapped, options)),
        index=model.frame.index,
    )


def completed(specification: Specification, options: Options) -> tuple[Specification, list[Factor]]:
    """The model with the options' terms and levels, and its factors, the outcome first."""
    model = specification.with_terms(as_names(options.always))
    for count, name in enumerate(model.terms, 1):  # before any column is read
        refuse_width(count, name)
    model = model.with_levels(as_names(options.factors))
    if not (factors := model.factors):
        raise cg.InputError("the model has no predictors")
    if any(factor.variables == model.outcome.variables for factor in factors):
        raise cg.InputError(f"the outcome {model.outcome.name!r} cannot also be a predictor")
    return model, [model.outcome, *factors]


def coded_design(
    model: Specification,
    variables: Mapping[Hashable, Variable],
    kept: np.ndarray,
    labels: Mapping[str, Variable],
    options: Options,
    memory: Memory,
) -> Design:
    """The design of the `kept` rows, which are all that the variables hold."""
    outcome, margins = _outcome(model, variables), margins_of(model.terms)
    design = Design(model.outcome.name, outcome, [], [], {}, margins, kept=kept)
    return _with_terms(with_row_labels(design, labels), model, variables, options, memory)


def read_row_labels(
    frame: pd.DataFrame, options: Options, value_labels: Mapping[Hashable, Any]
) -> dict[str, Variable]:
    """The weights, segments and clusters that the options name or hold."""
    labels: dict[str, Variable] = {}
    for option in ("weights", "by", "cluster"):
        if (given := getattr(options, option)) is None:
            continue
        if isinstance(given, str):
            column = frame[find_column(given, frame.columns)]
        else:
            column = aligned(given, frame, f"{option}=").rename(option)
        codes = []
        if option == "by":
            codes = NonAnswers(options.missing_codes, frame.columns, value_labels).of(column.name)
        if option == "weights" and isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        labels[option] = read_variable(column, codes, as_levels=option != "weights")
        if option == "by" and column.name in value_labels:
            labels[option] = under_labels(labels[option], value_labels[column.name])
    check_weights(labels.get("weights", np.ones(1)))
    return labels


def check_weights(weights: Variable) -> None:
    """Raise unless these can weigh rows."""
    if not isinstance(weights, np.ndarray) or (weights < 0).any() or np.isinf(weights).any():
        raise cg.InputError("weights must be finite numbers, and none may be negative")
    if (weights > LARGEST_WEIGHT).any():
        raise cg.InputError(f"weights must be at most {LARGEST_WEIGHT:g}; only their ratios matter")


def with_row_labels(design: Design, labels: Mapping[str, Variable]) -> Design:
    """The design with the labels of the rows that it kept."""
    kept = {option: values[design.kept] for option, values in labels.items()}
    return replace(
        design,
        weights=kept.get("weights", design.weights),
        segments=pd.Categorical(kept["by"]).remove_unused_categories() if "by" in kept else None,
        clusters=pd.factorize(kept["cluster"])[0] if "cluster" in kept else None,
    )


def read_variables(
    model: Specification, factors: list[Factor], options: Options
) -> dict[Hashable, Variable]:
    """The columns that these factors use, checked for infinities and codes for no answer."""
    if not len(model.frame):
        raise cg.InputError("the data have no rows")
    non_answers = NonAnswers(options.missing_codes, model.frame.columns, model.value_labels)
    variables: dict[Hashable, Variable] = {}
    quantities = {name for factor in factors if not factor.as_levels for name in factor.variables}
    in_code = {name for factor in factors if factor.expression for name in factor.variables}
    for name in dict.fromkeys(name for factor in factors for name in factor.variables):
        column = model.frame[name]
        values = read_variable(column, non_answers.of(name), as_levels=name not in quantities)
        if isinstance(values, np.ndarray):
            if (infinite := np.isinf(values)).any():
                raise infinite_cell(name, int(infinite.argmax()) + 1)
            non_answers.check(name, values, partial(_rows_with, column))
        elif name in model.value_labels and name not in in_code:
            values = under_labels(values, model.value_labels[name])
        variables[name] = values
    non_answers.compare()
    return variables


def infinite_cell(name: Hashable, row: int) -> cg.InputError:
    """The error for an infinite number."""
    return cg.InputError(f"column {name!r} is infinite in data row {row}")


def _rows_with(column: pd.Series, code: Any) -> int:
    return int((column == code).sum())


def lone_levels(counts: Mapping[Hashable, pd.Series]) -> list[str]:
    """A remark on each factor with a level in one row only, which the model fits perfectly."""
    return [
        f"In {name!r}, just one row has {cg.listed(lone, 'or', most=4)}; "
        "a mistyped level would inflate its share."
        for name, own in counts.items()
        if (lone := own.index[own == 1].tolist())
    ]


def _outcome(model: Specification, variables: Mapping[Hashable, Variable]) -> Variable:
    if model.outcome.expression is None:
        return variables[model.outcome.variables[0]]
    coded = code_factor(model.outcome, variables, model.functions, {})
    if len(coded.columns) > 1:
        raise cg.InputError(f"the outcome {model.outcome.name} must be one column")
    return next(iter(coded.columns.values()))


def _with_terms(
    design: Design,
    model: Specification,
    variables: Mapping[Hashable, Variable],
    options: Options,
    memory: Memory,
) -> Design:
    columns: list[np.ndarray] = []
    names: list[str] = []
    positions, indicators, fills = {}, set(), {}
    for label, own in code_terms(model.terms, variables, model.functions, memory).items():
        start = len(columns)
        columns += own.values()
        names += own
        if options.missing == "not_applicable" and (gap := np.isnan(columns[start])).any():
            if gap.all():
                raise cg.InputError(f"{label!r} has no values: its factors never apply together")
            # Any value gives the same R². The mean leaves a column uncorrelated with its indicator.
            weights = None if design.weights is None else design.weights[~gap]
            fills[label] = [np.average(c[~gap], weights=weights) for c in columns[start:]]
            columns[start:] = filled(columns[start:], fills[label])
            indicators.add(len(columns) - 1)
            names.append(f"{label} applies")
        positions[label] = list(range(start, len(columns)))

    read = {name: variables[name] for factor in memory for name in factor.variables}
    source = " ".join(factor.expression or "" for factor in memory)
    non_answers = NonAnswers(options.missing_codes, model.frame.columns, model.value_labels)
    recipe = Recipe(
        model.terms,
        # formulaic has its own np, and a module would keep a result from being pickled.
        {name: f for name, f in model.functions.items() if name in source and name != "np"},
        memory,
        {name: getattr(values, "categories", None) for name, values in read.items()},
        {name: non_answers.of(name) for name in read},
        model.value_labels,
        fills,
    )
    gaps = frozenset(indicators)
    return replace(
        design, columns=columns, names=names, terms=positions, gap_indicators=gaps, recipe=recipe
    )
