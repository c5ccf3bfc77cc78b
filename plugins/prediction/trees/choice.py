"""Decide whether a model's trees can serve an explanation."""

from __future__ import annotations

import struct

from coopgame.plugins.prediction.predictor import Predictor
from coopgame.plugins.prediction.table import Table
from coopgame.plugins.prediction.trees.ensemble import Ensemble, adds_up_on
from coopgame.plugins.prediction.trees.forest import Unservable
from coopgame.plugins.prediction.trees.readers import read_forest

_SIGNS_OF_A_NEW_FORM = LookupError, AttributeError, TypeError, ValueError, struct.error


def read_ensemble(predictor: Predictor, table: Table, *, may_rescale: bool) -> Ensemble | None:
    """The model's trees, or `None` if it has none. Raise `Unservable` if they are of no use.

    With `may_rescale`, the ensemble's predictor is on whichever scale the trees add up.
    """
    model = predictor.model
    try:
        forest, steps = read_forest(model.source)
    except _SIGNS_OF_A_NEW_FORM as error:
        raise Unservable(f"are saved in an unknown form ({error!r})") from error
    if forest is None:
        return None
    if steps and len(table) == len(table.index):
        raise Unservable("were fitted on a pipeline's columns, and not on those of X")
    if may_rescale and model.margin is not None:
        for scale in ["log_odds"] * (model.is_logistic and model.predict is not None) + ["margin"]:
            if not adds_up_on(forest, predictor):
                predictor = Predictor.of(model, table, scale)
    return Ensemble.of(forest, steps, predictor, table)
