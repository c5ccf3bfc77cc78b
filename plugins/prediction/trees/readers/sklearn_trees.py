"""scikit-learn's trees, forests and boosting. A row goes left if it is at most the threshold."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from coopgame.plugins.prediction.trees.forest import Forest, Unservable, as_lines
from coopgame.plugins.prediction.trees.grove import Tree, in_groves
from coopgame.plugins.prediction.trees.questions import Questions


def read(model: Any) -> Forest | None:
    """The model's trees, if it is one of the tree models."""
    kind = type(model).__name__.removesuffix("Regressor").removesuffix("Classifier")
    if kind in ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees"):
        members = getattr(model, "estimators_", [model])
        is_binary = np.size(getattr(model, "classes_", ())) == 2
        groves = in_groves(_tree(own.tree_, 1 / len(members), skip=is_binary) for own in members)
        return Forest(
            groves, np.zeros(len(groves[0].values)), _in_single_precision, is_margin=False
        )
    if kind == "GradientBoosting":
        return _boosted(model)
    return _boosted_on_histograms(model) if kind == "HistGradientBoosting" else None


def _in_single_precision(rows: Any) -> np.ndarray:
    return as_lines(rows, np.float32)


def _tree(fitted: Any, factor: float, *, skip: bool = False, first_output: int = 0) -> Tree:
    is_split = fitted.children_left >= 0
    parts = fitted.feature, fitted.threshold, fitted.missing_go_to_left
    return Tree(
        Questions.of(*(part[is_split] for part in parts)),
        asks=np.where(is_split, is_split.cumsum() - 1, -1),
        no=fitted.children_right,
        yes=fitted.children_left,
        covers=fitted.weighted_n_node_samples,
        values=factor * fitted.value[..., int(skip) :],
        first_output=first_output,
    )


def _boosted(model: Any) -> Forest:
    if not (isinstance(model.init_, str) or type(model.init_).__module__ == "sklearn.dummy"):
        raise Unservable("are added to another model's predictions")
    groves = in_groves(
        _tree(member.tree_, model.learning_rate, first_output=output)
        for (_, output), member in np.ndenumerate(model.estimators_)
    )
    [offsets] = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    return Forest(groves, offsets, _in_single_precision)


def _boosted_on_histograms(model: Any) -> Forest:
    trees = (_histogram_tree(*pair) for stage in model._predictors for pair in enumerate(stage))
    # Its encoder moves the categorical columns to the front, and makes unknown categories missing.
    columns = (
        None if model.is_categorical_ is None else np.argsort(~model.is_categorical_, kind="stable")
    )
    return Forest(
        in_groves(trees),
        model._baseline_prediction.ravel(),
        partial(_encoded, model),
        columns=columns,
    )


def _encoded(model: Any, rows: Any) -> np.ndarray:
    return as_lines(model._preprocess_X(rows, reset=False), float)


def _histogram_tree(output: int, fitted: Any) -> Tree:
    nodes, is_split = fitted.nodes, fitted.nodes["is_leaf"] == 0
    splits, words = nodes[is_split], fitted.raw_left_cat_bitsets
    sets = {
        place: np.unpackbits(words[splits["bitset_idx"][place]].view(np.uint8), bitorder="little")
        for place in np.flatnonzero(splits["is_categorical"])
    }
    return Tree(
        Questions.of(
            splits["feature_idx"], splits["num_threshold"], splits["missing_go_to_left"], sets
        ),
        asks=np.where(is_split, is_split.cumsum() - 1, -1),
        no=nodes["right"],
        yes=nodes["left"],
        covers=nodes["count"],
        values=nodes["value"],
        first_output=output,
    )
