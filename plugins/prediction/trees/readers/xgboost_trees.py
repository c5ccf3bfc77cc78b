"""XGBoost's trees. A row goes left if it is below the threshold, or is not in the set."""

from __future__ import annotations

from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from coopgame.plugins.prediction.trees.categories import with_codes
from coopgame.plugins.prediction.trees.forest import Forest, as_lines
from coopgame.plugins.prediction.trees.grove import Tree, in_groves
from coopgame.plugins.prediction.trees.questions import Questions
from coopgame.plugins.prediction.trees.readers.ubjson import decode

# The base score is saved on the scale of predictions, which these objectives link to the margin.
LOGISTIC = ("binary:logistic", "reg:logistic")
LOGARITHMIC = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")


def read(model: Any) -> Forest | None:
    """The trees of a booster or of a scikit-learn wrapper, unless it is linear."""
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    # After early stopping a wrapper predicts with the best round, and a booster with the last.
    stops_early, missing = booster is not model, getattr(model, "missing", np.nan)
    # NaN is not equal to itself, so it could not be recognised.
    return _parsed(
        bytes(booster.save_raw("ubj")), stops_early, missing if missing == missing else None
    )


@lru_cache(maxsize=1)
def _parsed(raw: bytes, stops_early: bool, missing: float | None) -> Forest | None:
    learner = decode(raw)[0]["learner"]
    outer = learner["gradient_booster"]
    if "trees" not in (saved := outer.get("gbtree", outer)["model"]):
        return None
    count = len(saved["trees"])
    if stops_early and (best := learner["attributes"].get("best_iteration")):
        count = saved["iteration_indptr"][int(best) + 1]
    factors = outer.get("weight_drop", saved.get("weight_drop", [1] * count))
    groves = in_groves(map(_tree, saved["trees"][:count], saved["tree_info"], factors))
    names = [_names(encoding) for encoding in saved.get("cats", {}).get("enc", [])]
    numbers = partial(_numbers, names, missing)
    return Forest(groves, _offsets(learner), numbers, rounding=float(np.finfo(np.float32).eps))


def _offsets(learner: dict[str, Any]) -> np.ndarray:
    shape, objective = learner["learner_model_param"], learner["objective"]["name"]
    scores = np.array(shape["base_score"].strip("[]").split(","), np.float32).astype(float)
    if objective in LOGISTIC:
        scores = np.log(scores / (1 - scores))
    elif objective in LOGARITHMIC:
        scores = np.log(scores)
    return np.broadcast_to(scores, max(int(shape["num_class"]), int(shape["num_target"])))


def _tree(saved: dict[str, Any], output: int, factor: float) -> Tree:
    left, right = saved["left_children"], saved["right_children"]
    is_split, is_set, numbers = left >= 0, saved["split_type"] > 0, saved["split_conditions"]
    asks = np.where(is_split, is_split.cumsum() - 1, -1)
    parts = (saved[f"categories_{name}"].tolist() for name in ("nodes", "segments", "sizes"))
    sets = {
        asks[node]: np.bincount(saved["categories"][start : start + size])
        for node, start, size in zip(*parts, strict=True)
        if is_split[node]
    }
    thresholds = np.nextafter(numbers[is_split], -np.inf, dtype=float)
    if_missing = (saved["default_left"] > 0) ^ is_set
    if (width := int(saved["tree_param"]["size_leaf_vector"])) > 1:
        # A leaf of several outputs has its place among the leaves as its right child.
        numbers = saved["leaf_weights"].reshape(-1, width)[right * ~is_split]
    lines = saved["split_indices"]
    # The nodes that pruning removed are still listed, as leaves that nothing leads to.
    return Tree(
        Questions.of(lines[is_split], thresholds, if_missing[is_split], sets),
        asks=asks,
        no=np.where(is_set, left, right),
        yes=np.where(is_set, right, left),
        covers=saved["sum_hessian"],
        values=np.multiply(factor, numbers, dtype=float),
        first_output=output,
    )


def _names(encoding: dict[str, Any]) -> list[Any]:
    """The categories that a column was fitted on. Text is saved as signed bytes."""
    if "offsets" not in encoding:
        return np.asarray(encoding["values"]).tolist()
    text = np.asarray(encoding["values"]).astype(np.uint8).tobytes()
    return [
        text[start:stop].decode(errors="replace") for start, stop in pairwise(encoding["offsets"])
    ]


def _numbers(names: list[list[Any]], missing: float | None, rows: Any) -> np.ndarray:
    def fitted(position: int, _: int, own: Any) -> Any:
        # It refuses new categories, so names that do not match were cut short in saving.
        return names[position] if names and own.isin(names[position]).all() else own

    if hasattr(rows, "tocoo"):  # what a sparse matrix leaves out is missing, and not 0
        cells, rows = rows.tocoo(), np.full(rows.shape, np.nan)
        rows[cells.row, cells.col] = cells.data
    lines = as_lines(with_codes(rows, fitted), np.float32)
    if missing is not None:
        lines[lines == np.float32(missing)] = np.nan
    return lines
