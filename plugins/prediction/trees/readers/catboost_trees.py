"""CatBoost's trees. A row goes left if it is at most the border."""

from __future__ import annotations

import json
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from coopgame.plugins.prediction.trees.forest import Forest, Unservable, as_lines
from coopgame.plugins.prediction.trees.grove import Tree, in_groves
from coopgame.plugins.prediction.trees.questions import Questions


def read(model: Any) -> Forest:
    """The trees of any CatBoost model."""
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise Unservable("split on text or embeddings")
    return _parsed(_exported(model, "cbm"))


def _exported(model: Any, form: str) -> bytes:
    with TemporaryDirectory() as folder:  # it exports only to a file
        model.save_model(str(path := Path(folder, "model")), format=form)
        return path.read_bytes()


@lru_cache(maxsize=1)
def _parsed(raw: bytes) -> Forest:
    from catboost import CatBoost

    model = CatBoost().load_model(blob=raw)  # a copy, which the caller cannot change
    saved = json.loads(_exported(model, "json"))
    factor, offsets = saved["scale_and_bias"]
    splits = _Splits(model, saved["features_info"])
    if "oblivious_trees" in saved:
        trees = [_symmetric(*pair, splits, factor) for pair in enumerate(saved["oblivious_trees"])]
    else:
        trees = [_nested(root, splits, factor) for root in saved["trees"]]
    groves = in_groves(trees)
    offsets = np.broadcast_to(offsets or 0.0, len(groves[0].values))
    return Forest(groves, offsets, splits.numbers, columns=np.array(splits.columns))


class _Splits:
    """Gives a line to each numeric column, and to each split on a categorical one.

    The latter rest on hashes and target statistics. But a symmetric tree's leaf has a bit for each
    of its splits, so the library itself can say how a row answers them.
    """

    def __init__(self, model: Any, features: dict[str, Any]) -> None:
        self._model, self._floats = model, features.get("float_features") or []
        self._categorical = features.get("categorical_features") or []
        self.columns = [feature["flat_feature_index"] for feature in self._floats]
        self._lines: dict[int, int] = {}
        self._bits: list[tuple[int, int]] = []
        # Splits are numbered: the borders, then the one-hot values, then the statistics' borders.
        first = sum(len(feature.get("borders") or ()) for feature in self._floats)
        first += sum(len(feature.get("values") or ()) for feature in self._categorical)
        inputs = [ctr["elements"] for ctr in features.get("ctrs") or () for _ in ctr["borders"]]
        self._inputs = dict(enumerate(inputs, first))

    def questions(self, splits: list[dict[str, Any]], tree: int | None = None) -> Questions:
        """`tree` is the number of the symmetric tree that they belong to."""
        found = [self._question(split, tree, bit) for bit, split in enumerate(splits)]
        lines, thresholds, if_missing = np.reshape(found, (-1, 3)).T
        return Questions.of(lines, thresholds, if_missing)

    def numbers(self, rows: Any) -> np.ndarray:
        """(lines, rows)."""
        floats = getattr(rows, "iloc", rows)[:, self.columns[: len(self._floats)]]
        lines = as_lines(floats, np.float32)
        if not self._bits:
            return lines
        trees, bits = np.transpose(self._bits)
        return np.vstack([lines, (self._model.calc_leaf_indexes(rows)[:, trees] >> bits & 1).T])

    def _question(
        self, split: dict[str, Any], tree: int | None, bit: int
    ) -> tuple[int, float, bool]:
        if split["split_type"] == "FloatFeature":
            line = split["float_feature_index"]
            is_lowest = self._floats[line].get("nan_value_treatment") != "AsTrue"
            return line, float(np.float32(split["border"])), is_lowest
        if tree is None:
            raise Unservable("split on categories without being symmetric")
        if (number := split["split_index"]) not in self._lines:
            first, *others = self._inputs.get(number, [split])
            if others:
                raise Unservable(
                    "split on combinations of columns, which max_ctr_complexity=1 forbids"
                )
            self._lines[number] = len(self.columns)
            self._bits.append((tree, bit))
            self.columns.append(self._categorical[first["cat_feature_index"]]["flat_feature_index"])
        return self._lines[number], 0.5, True


def _symmetric(number: int, saved: dict[str, Any], splits: _Splits, factor: float) -> Tree:
    """As a heap. The root asks the last split, which is a leaf's highest bit."""
    own, covers = saved["splits"] or [], [np.array(saved["leaf_weights"], float)]
    while len(covers[0]) > 1:
        covers.insert(0, covers[0][::2] + covers[0][1::2])
    leaves = np.reshape(saved["leaf_values"], (len(covers[-1]), -1))
    nodes = np.arange(2 * len(leaves) - 1)
    return Tree(
        splits.questions(own, number),
        asks=np.repeat(np.arange(len(own) - 1, -2, -1), list(map(len, covers))),
        no=2 * nodes + 2,
        yes=2 * nodes + 1,
        covers=np.concatenate(covers),
        values=factor * np.vstack([np.zeros_like(leaves[1:]), leaves]),
    )


def _nested(root: dict[str, Any], splits: _Splits, factor: float) -> Tree:
    nodes = [root]
    own: list[dict[str, Any]] = []
    for node in nodes:  # which grows on the way
        if "split" in node:
            node |= {"asks": len(own), "yes": len(nodes)}
            own.append(node["split"])
            nodes += [node["left"], node["right"]]
    for node in reversed(nodes):
        if "split" in node:
            node["weight"] = node["left"]["weight"] + node["right"]["weight"]
    # An empty leaf has a lone 0 for all the outputs.
    values = np.broadcast_arrays(*(node.get("value", 0.0) for node in nodes))
    yes = np.array([node.get("yes", 0) for node in nodes])
    return Tree(
        splits.questions(own),
        asks=[node.get("asks", -1) for node in nodes],
        no=yes + 1,
        yes=yes,
        covers=[node["weight"] for node in nodes],
        values=factor * np.array(values),
    )
