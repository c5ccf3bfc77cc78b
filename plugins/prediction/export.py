"""An explanation in the form that shap's plots take."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from coopgame.plugins.prediction.readings import Reading, cell_text

if TYPE_CHECKING:
    from coopgame.plugins.prediction.explanation import Explanation


def to_shap(explanation: Explanation) -> Any:
    """A `shap.Explanation` with copies of the values, the baseline, the data and the errors."""
    try:
        import shap
    except ImportError as error:
        raise ImportError("to_shap needs the package shap: pip install shap") from error

    columns = [column for _, column in explanation.data.items()]
    data, shown = (np.column_stack(arrays) for arrays in zip(*map(_arrays, columns), strict=True))
    values, baseline = explanation.values.copy(), explanation.baseline
    outputs = explanation.outputs
    return shap.Explanation(
        values,
        # shap's waterfall ends at the sum, so the features that were sliced away join the base.
        base_values=np.full(explanation.prediction.shape, baseline) + explanation.omitted.total,
        data=data,
        display_data=None if data.dtype == shown.dtype == float else shown,
        feature_names=list(map(str, explanation.features)),
        output_names=None if outputs is None else list(map(str, outputs)),
        error_std=explanation.standard_error.copy() if explanation.standard_error.any() else None,
    )


def _arrays(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A column to place and colour dots by, and one to print."""
    reading = Reading.of(column)
    if reading.categories is None and not reading.unit:
        return reading.numbers, reading.numbers
    if reading.categories is None:
        texts = np.array(list(map(cell_text, column)), dtype=object)
    else:
        names = np.array([*reading.categories, cell_text(None)], dtype=object)
        texts = names[np.nan_to_num(reading.numbers, nan=-1).astype(int)]
    return reading.numbers if reading.is_ordered else texts, texts  # shap draws text in grey
