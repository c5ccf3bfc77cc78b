"""LightGBM's trees. A row goes left if it is at most the threshold, or is in the set."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any

import numpy as np

from coopgame.plugins.prediction.trees.categories import with_codes
from coopgame.plugins.prediction.trees.forest import Forest, Unservable, as_lines
from coopgame.plugins.prediction.trees.grove import Tree, in_groves
from coopgame.plugins.prediction.trees.questions import Questions

# The bits of a split's type. With neither kind of missing value, NaN counts as 0.
IS_SET, MISSING_GOES_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
LARGEST_ZERO = float(np.float32(1e-35))
WITHOUT_LINK = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")


def read(model: Any) -> Forest:
    """The trees of a booster or a wrapper. Saving stops at the best round, as predicting does."""
    booster = getattr(model, "booster_", model)
    categories = tuple(map(tuple, booster.pandas_categorical or ()))
    return _parsed(booster.model_to_string(), categories)


@lru_cache(maxsize=1)
def _parsed(saved: str, categories: tuple[Any, ...]) -> Forest:
    header, *texts = saved.partition("\nend of trees")[0].split("\nTree=")
    shape = _fields(header)
    outputs, width = int(shape["num_tree_per_iteration"]), int(shape["max_feature_idx"]) + 1
    # A random forest's raw score is the sum of its trees, but its prediction is their mean.
    is_mean = "\naverage_output" in header and shape.get("objective") in WITHOUT_LINK
    factor = 1 / len(texts) if is_mean else 1
    groves = in_groves(
        _tree(_fields(text), place % outputs, factor, width) for place, text in enumerate(texts)
    )
    has_zeros = any((grove.questions.lines >= width).any() for grove in groves)
    numbers = partial(_numbers, categories, has_zeros)
    columns = np.tile(np.arange(width), 1 + has_zeros)
    return Forest(groves, np.zeros(outputs), numbers, is_margin=not is_mean, columns=columns)


def _fields(text: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in text.split("\n"))


def _tree(saved: dict[str, str], output: int, factor: float, width: int) -> Tree:
    def field(name: str, kind: Any = int) -> np.ndarray:
        return np.array(saved.get(name, "").split(), kind)

    if saved.get("is_linear") == "1":
        raise Unservable("have linear models in their leaves")
    types, thresholds = field("decision_type"), field("threshold", float)
    bounds, words = field("cat_boundaries"), field("cat_threshold", "<u4")
    sets = {}
    for place in np.flatnonzero(types & IS_SET):
        start, stop = bounds[int(thresholds[place]) :][:2]
        sets[place] = np.unpackbits(words[start:stop].view(np.uint8), bitorder="little")
    has_missing = types & (ZERO_IS_MISSING | NAN_IS_MISSING) > 0
    if_missing = np.where(has_missing, types & MISSING_GOES_LEFT > 0, thresholds >= 0)
    lines = field("split_feature") + width * (types & (ZERO_IS_MISSING | IS_SET) == ZERO_IS_MISSING)

    # Leaf k is saved as the child −1 − k. Here the leaves follow the splits.
    splits, values = len(types), factor * field("leaf_value", float)
    children = np.zeros((2, splits + len(values)), int)
    children[:, :splits] = field("right_child"), field("left_child")
    no, yes = np.where(children < 0, splits - 1 - children, children)
    return Tree(
        Questions.of(lines, thresholds, if_missing & (types & IS_SET == 0), sets),
        asks=np.append(np.arange(splits), np.full(len(values), -1)),
        no=no,
        yes=yes,
        covers=np.append(field("internal_count"), field("leaf_count")) if splits else [1],
        values=np.append(np.zeros(splits), values),
        first_output=output,
    )


def _numbers(categories: tuple[Any, ...], has_zeros: bool, rows: Any) -> np.ndarray:
    """The columns and, if any split wants them, the same again with zeros as missing."""
    rows = with_codes(rows, lambda _, number, own: list(categories[number]) if categories else own)
    if hasattr(rows, "columns"):
        precision = np.result_type(np.float32, *{dtype.type for dtype in rows.dtypes})
    else:
        precision = np.dtype(float if rows.dtype == float else np.float32)
    lines = as_lines(rows, precision)
    is_zero = abs(lines) <= LARGEST_ZERO
    lines[is_zero] = 0
    return np.vstack([lines, np.where(is_zero, np.nan, lines)]) if has_zeros else lines
