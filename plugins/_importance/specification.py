"""Which outcome and which terms a model has, from a formula or from `X` and `y`."""

from __future__ import annotations

import re
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.files import find_column
from coopgame.plugins._importance.formulas import Factor, Parser, Term

FEWEST_FREE_TEXTS = 20
_IDENTIFIER_NAME = re.compile(
    r"(?i:id|.*[\s_.]id|id[\s_.].*|resp\w*id|respondent|column \d+)|.*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Specification:
    """A model's outcome and labelled terms, and the frame and functions that they refer to."""

    frame: pd.DataFrame
    outcome: Factor
    terms: dict[Hashable, Term]
    functions: Mapping[str, Any] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    value_labels: Mapping[Hashable, Mapping[Any, str]] = field(default_factory=dict)

    @property
    def factors(self) -> list[Factor]:
        """The distinct factors of the terms."""
        return list(dict.fromkeys(factor for term in self.terms.values() for factor in term))

    def with_levels(self, names: Iterable[Hashable]) -> Specification:
        """The same, with the named columns declared categorical."""
        declared = {find_column(name, self.frame.columns) for name in names}
        if not declared:
            return self

        def marked(factor: Factor) -> Factor:
            is_declared = factor.expression is None and factor.variables[0] in declared
            return replace(factor, as_levels=True) if is_declared else factor

        terms = {label: tuple(map(marked, term)) for label, term in self.terms.items()}
        return replace(self, outcome=marked(self.outcome), terms=terms)

    def with_terms(self, names: Iterable[Hashable]) -> Specification:
        """The same, with those of the named terms added that it lacks."""
        terms = dict(self.terms)
        for name in names:
            if match_term(name, terms) is not None:
                continue
            if isinstance(name, str) and name not in self.frame.columns:
                parser = Parser(self.frame.columns, self.functions)
                terms |= parser.terms(parser.aliased(name))
            else:
                column = find_column(name, self.frame.columns)
                terms[column] = (Factor(column, (column,)),)
        return replace(self, terms=terms)


@dataclass(frozen=True)
class Columns:
    """A model of plain columns, whose names are never read as code. `None` is all the others."""

    outcome: Hashable
    predictors: Sequence[Hashable] | None = None


def specify(
    model: Any, data: Any, reserved: Iterable[Any], functions: Mapping[str, Any] | None = None
) -> Specification:
    """The specification for `(formula, frame)`, `(X, y)` or `(frame, the outcome's name)`.

    Columns that are `reserved` for weights and the like, by name or as a series, are predictors
    only if they are named. A formula may call the `functions`.
    """
    reserved = list(reserved)
    if data is None:
        raise cg.InputError("pass a formula and a frame, or X and y, or a fitted model")
    model, data = as_model_and_frame(model, data)
    if not isinstance(model, str | Columns):
        data, outcome = joined(model, data)
        taken = {outcome, *_taken(reserved, data)}
        model = Columns(outcome, [column for column in data if column not in taken])

    frame = as_frame(data, "the data")
    if attributes := frame.attrs:  # pandas would copy them for every column that is read
        frame = frame.copy(deep=False)
        frame.attrs = {}
    if isinstance(model, str):
        found = _from_formula(model, frame, _taken(reserved, frame), functions or {})
    else:
        found = _from_columns(model, frame, _taken(reserved, frame))
    return replace(
        found,
        functions=functions or {},
        remarks=(*as_sentences(attributes.get("notes")), *found.remarks),
        value_labels=attributes.get("value_labels", {}),
    )


def _taken(reserved: list[Any], frame: pd.DataFrame) -> set[Hashable]:
    named = {find_column(name, frame.columns) for name in reserved if isinstance(name, str)}
    series = [given for given in reserved if isinstance(given, pd.Series)]
    return named | {s.name for s in series if s.name in frame.columns and s.equals(frame[s.name])}


def as_model_and_frame(model: Any, data: Any) -> tuple[Any, Any]:
    """The same arguments, with `(frame, the outcome's name)` or `(frame, formula)` turned round."""
    if isinstance(model, str | Columns) or not isinstance(data, str | int):
        return model, data
    is_formula = "~" in str(data) and data not in getattr(model, "columns", ())
    return data if is_formula else Columns(data), model


def as_names(names: Any) -> list[Any]:
    """One name, several or `None`, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def as_sentences(notes: Any) -> list[str]:
    """A file's notes, each with a capital and a full stop."""
    return [f"{note[:1].upper()}{note[1:].rstrip('.')}." for note in map(str, as_names(notes))]


def callers_functions(depth: int) -> dict[str, Any]:
    """The functions and modules that a formula may call, `depth` frames above the caller.

    Other variables are left out, so that a misspelt column never finds one.
    """
    frame = sys._getframe(depth + 1)
    names = {**frame.f_globals, **frame.f_locals}
    return {
        name: x
        for name, x in names.items()
        if (callable(x) or isinstance(x, ModuleType)) and name not in ("C", "I")  # formula syntax
    }


def _from_columns(model: Columns, frame: pd.DataFrame, reserved: set[Hashable]) -> Specification:
    outcome = find_column(model.outcome, frame.columns)
    if model.predictors is None:
        columns, remarks = _other_columns(frame, {outcome, *reserved})
    else:
        columns, remarks = [find_column(name, frame.columns) for name in model.predictors], ()
    terms: dict[Hashable, Term] = {column: (Factor(column, (column,)),) for column in columns}
    return Specification(frame, Factor(outcome, (outcome,)), terms, remarks=remarks)


def match_term(name: Hashable, labels: Iterable[Hashable]) -> Hashable | None:
    """The label that `name` means: `region` finds `C(region)`, and `b:a` finds `a:b`."""
    labels = list(labels)
    if name in labels:
        return name

    def key(label: Hashable) -> frozenset[str]:
        text = re.sub(r"[\s`]", "", str(label)).casefold()
        return frozenset(re.sub(r"^c\(([^,]*).*\)$", r"\1", part) for part in text.split(":"))

    matches = [label for label in labels if key(label) == key(name)]
    return matches[0] if len(matches) == 1 else None


def aligned(values: Any, frame: pd.DataFrame, what: str) -> pd.Series:
    """One value for each row of `frame`, never matched by position against an index."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if np.shape(values) not in [(len(frame),), (len(frame), 1)]:
        raise cg.InputError(
            f"{what} must have one value for each of {len(frame):,} rows, "
            f"not shape {np.shape(values)}"
        )
    if not isinstance(values, pd.Series):
        return pd.Series(np.ravel(values) if np.ndim(values) > 1 else values, index=frame.index)
    if not values.index.equals(frame.index):
        raise cg.InputError(
            f"{what} and the predictors have different indexes, so their rows may not match; "
            "align them first, as with .loc[X.index]"
        )
    return values


def as_frame(data: Any, what: str) -> pd.DataFrame:
    if isinstance(data, pd.Series):
        data = data.to_frame("x0" if data.name is None else data.name)
    elif hasattr(data, "to_pandas"):
        data = data.to_pandas()
    elif isinstance(data, Mapping):
        try:
            data = pd.DataFrame(data)
        except ValueError:
            raise cg.InputError(f"the columns of {what} must be lists of one length") from None
    if not isinstance(data, pd.DataFrame):
        raise cg.InputError(f"{what} must be a pandas DataFrame, not {type(data).__name__}")
    if data.columns.nlevels > 1:
        data = data.set_axis(data.columns.to_flat_index(), axis=1)
    if not data.columns.is_unique:
        repeated = data.columns[data.columns.duplicated()].unique()
        raise cg.InputError(f"more than one column is named {cg.listed(repeated)}")
    return data


def joined(predictors: Any, outcome: Any) -> tuple[pd.DataFrame, Hashable]:
    """X with y as one more column, and that column's name."""
    if isinstance(predictors, np.ndarray | list | tuple):
        try:
            shape = np.shape(predictors)
        except ValueError:
            raise cg.InputError("the rows of X differ in length") from None
        if len(shape) not in (1, 2):
            raise cg.InputError(f"X must be (rows, predictors), not shape {shape}")
        predictors = pd.DataFrame(predictors, copy=False)
        if isinstance(predictors.columns, pd.RangeIndex):
            predictors.columns = [f"x{position}" for position in predictors.columns]
        if isinstance(outcome, pd.Series | pd.DataFrame) and len(outcome) == len(predictors):
            predictors.index = outcome.index
    frame = as_frame(predictors, "X").copy(deep=False)
    series, columns = aligned(outcome, frame, "y"), list(frame.columns)
    name = "y" if series.name is None else series.name
    if name in columns and series.equals(frame[name]):
        raise cg.InputError(f"the outcome {name!r} is also a column of X; drop it from X")
    while name in columns:
        name = f"{name} (outcome)"
    frame[name] = series.array
    return frame, name


def _other_columns(
    frame: pd.DataFrame, taken: set[Hashable]
) -> tuple[list[Hashable], tuple[str, ...]]:
    """All columns but the `taken` ones and those that only label rows, with a remark on these."""
    others = [column for column in frame.columns if column not in taken]
    labels = [column for column in others if _labels_rows(frame[column])]
    reason = "it only labels" if len(labels) == 1 else "they only label"
    remark = f"Left out, as {reason} the rows: {cg.listed(labels)}."
    return [column for column in others if column not in labels], (remark,) if labels else ()


def _labels_rows(column: pd.Series) -> bool:
    """Whether this is an identifier, a date or free text."""
    if column.dtype.kind == "M":
        return True
    if column.dtype.kind in "iuf":
        is_named = _IDENTIFIER_NAME.fullmatch(str(column.name))
        return bool(is_named and column.is_unique and (column % 1 == 0).all())
    if column.dtype.kind not in "OU":
        return False
    # A few different answers among gaps may be a factor's levels.
    fewest = FEWEST_FREE_TEXTS if column.hasnans else 3
    column = column.dropna()
    # Text that is mostly numbers is a number column with a fault, which must not vanish.
    return (
        len(column) >= fewest
        and all(isinstance(cell, str) for cell in column.head(3))
        and column.head(1000).is_unique
        and column.is_unique
        and not column.astype(str).str.fullmatch(r"\W*\d[\d\s.,]*\W*").any()
    )


def _from_formula(
    formula: str, frame: pd.DataFrame, reserved: set[Hashable], functions: Mapping[str, Any]
) -> Specification:
    parser = Parser(frame.columns, functions)
    outcome, right = parser.sides(formula)
    remarks: tuple[str, ...] = ()
    if parser.has_dot(right):
        others, remarks = _other_columns(frame, {*outcome.variables, *reserved})
        right = parser.with_dot(right, others)
    return Specification(frame, outcome, parser.terms(right), remarks=remarks)
