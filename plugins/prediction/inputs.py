"""Read the rows to explain, the background and the groups, and match them by name."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.plugins.prediction.table import Table

Owners = dict[Hashable, list[int]]


def read_table(rows: Any, background: Any, fitted_names: list[str] | None, takes: str) -> Table:
    """Stack both in common types.

    Args:
        rows: The rows to explain: a frame or an array, or one row.
        background: Likewise, or `None`.
        fitted_names: The columns that the model was fitted on, if it knows them.
        takes: Whether the model wants a `"frame"`, `"numbers"` in an array, or rows `"as given"`.
    """
    given = {"X": rows} if background is None else {"X": rows, "the background": background}
    parts = [as_rows(part, title) for title, part in given.items()]
    frames = [part for part in parts if isinstance(part, pd.DataFrame)]
    index = parts[0].index if isinstance(parts[0], pd.DataFrame) else pd.RangeIndex(len(parts[0]))
    if not frames and fitted_names is None:
        if parts[0].shape[1:] != parts[-1].shape[1:]:
            raise cg.InputError(
                f"a row of X has shape {parts[0].shape[1:]}, "
                f"but a row of the background has {parts[-1].shape[1:]}"
            )
        if parts[0].dtype == np.float32 and _survives(parts[-1], np.float32):
            parts[-1] = parts[-1].astype(np.float32)  # as np.zeros() beside a network's inputs
        matrix = _stacked([part.reshape(len(part), -1) for part in parts])
        names: list[Hashable] = [f"x{place}" for place in range(len(matrix))]
        return Table(names, matrix, index, as_frame=False, row_shape=parts[0].shape[1:])

    names = list(frames[0].columns if frames else fitted_names or [])
    if isinstance(rows, Mapping):  # its order is an accident, and a model may read by position
        order = {name: place for place, name in enumerate(frames[-1].columns)}
        names.sort(key=lambda name: order.get(name, 0))
    frames = [_with_columns(part, names, title) for part, title in zip(parts, given, strict=True)]
    types = {dtype for frame in frames for dtype in frame.dtypes}
    are_numbers = all(isinstance(t, np.dtype) and t.kind in "biuf" for t in types)
    as_frame = not (takes == "numbers" and are_numbers)
    columns: Any
    if are_numbers and (len(types) == 1 or not as_frame):
        columns = _stacked([frame.to_numpy(np.result_type(*types)) for frame in frames])
    else:
        # A lone row, or an array, has lost its columns' types, and takes those of the other.
        untyped = [not isinstance(part, pd.DataFrame) for part in given.values()]
        columns = [_joined([frame[name] for frame in frames], untyped) for name in names]
    return Table(names, columns, index, as_frame=as_frame, row_shape=(len(names),))


def read_weights(weights: Any, background: Any, count: int) -> np.ndarray:
    """The background's weights, summing to 1."""
    if weights is None:
        return np.full(count, 1 / count)
    if isinstance(weights, str) and isinstance(background, pd.DataFrame):
        if weights not in background:
            raise cg.UnknownName.among(weights, background.columns, "column")
        weights = background[weights]
    check_aligned(weights, background, "weights and the background")
    try:
        numbers = np.asarray(weights, dtype=float)
    except (TypeError, ValueError):
        raise cg.InputError("weights must be numbers, one for each background row") from None
    if numbers.shape != (count,):
        raise cg.InputError(f"the background has {count:,} rows, but weights {numbers.shape}")
    if not (np.isfinite(numbers).all() and numbers.min() >= 0 and numbers.any()):
        raise cg.InputError("weights must be finite, not negative, and not all zero")
    return numbers / numbers.sum()


def check_aligned(values: Any, rows: Any, titles: str) -> None:
    """Refuse to match two pandas objects by position unless their labels agree."""
    are_labelled = isinstance(values, pd.Series | pd.DataFrame) and isinstance(rows, pd.DataFrame)
    if are_labelled and not values.index.equals(rows.index):
        raise cg.InputError(f"{titles} have different indexes")


def read_groups(groups: Mapping[Hashable, Any] | None, names: list[Hashable]) -> Owners:
    """Each player's columns. A group stands where its first column does."""
    if not isinstance(groups, Mapping | None):
        raise cg.InputError("groups maps each name to its columns, as in {'fuel': ['a', 'b']}")
    places: dict[Hashable, int] = {place: place for place in range(len(names))}
    places |= {name: place for place, name in enumerate(names)}
    group_of: dict[int, Hashable] = {}
    for group, members in (groups or {}).items():
        is_one = isinstance(members, str) or not isinstance(members, Iterable)
        if not (members := [members] if is_one else list(members)):
            raise cg.InputError(f"the group {group!r} is empty")
        for member in members:
            if not isinstance(member, Hashable) or member not in places:
                raise cg.UnknownName.among(member, names, "column")
            if (other := group_of.setdefault(places[member], group)) != group:
                raise cg.InputError(f"{member!r} is in the groups {other!r} and {group!r}")
    owners: Owners = {}
    for place, name in enumerate(names):
        if place not in group_of and name in (groups or {}):
            raise cg.InputError(f"the group {name!r} has the name of a column outside it")
        owners.setdefault(group_of.get(place, name), []).append(place)
    return owners


def by_player(frame: pd.DataFrame, owners: Owners) -> pd.DataFrame:
    """A column for each player: of a one-hot group the name that is set, of another its values."""
    if list(owners) == list(frame.columns):
        return frame.copy()
    shown = frame.iloc[:, [columns[0] for columns in owners.values()]]
    shown = shown.set_axis(pd.Index(list(owners), tupleize_cols=False), axis=1)
    for place, columns in enumerate(owners.values()):
        if len(columns) > 1:
            members = frame.iloc[:, columns]
            flags = members.isin([1]).to_numpy(bool)
            if (flags | members.isin([0]).to_numpy(bool)).all() and flags.sum(axis=1).max() <= 1:
                names = np.array([*map(str, members.columns), "none"], dtype=object)
                cells = names[np.where(flags.any(axis=1), flags.argmax(axis=1), -1)]
            else:
                cells = np.fromiter(members.itertuples(index=False, name=None), dtype=object)
            shown.isetitem(place, cells)
    return shown


def as_rows(source: Any, title: str) -> Any:
    """A frame, or an array with an axis of rows."""
    if isinstance(source, Mapping):
        lengths = {len(cells) for cells in source.values() if np.ndim(cells)}
        if len(lengths) > 1:
            raise cg.InputError(f"the columns of {title} differ in length")
        source = pd.DataFrame(source if lengths else [source])
    elif isinstance(source, list) and source and isinstance(source[0], Mapping):
        source = pd.DataFrame(source)
    elif isinstance(source, pd.Series):
        label = 0 if source.name is None else source.name
        source = source.to_frame().T.set_axis([label]).infer_objects()
    elif hasattr(source, "toarray"):
        raise cg.InputError(f"{title} is a sparse matrix; pass its .toarray()")
    elif hasattr(source, "to_pandas"):
        source = source.to_pandas()
    if not isinstance(source, pd.DataFrame):
        source = _as_array(source, title)
    elif source.columns.has_duplicates:
        repeated = source.columns[source.columns.duplicated()].unique()
        raise cg.InputError(f"{title} has more than one column named {cg.listed(repeated)}")
    if not source.size:
        raise cg.InputError(f"{title} is empty: it has shape {source.shape}")
    return source


def _as_array(source: Any, title: str) -> np.ndarray:
    try:
        array = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source)
    except ValueError:
        raise cg.InputError(f"the rows of {title} differ in length") from None
    if not array.ndim:
        raise cg.InputError(f"{title} must be a frame, an array or one row, not {source!r}")
    if array.dtype.kind in "US":  # NumPy has made text of any numbers beside the text
        array = np.asarray(source, dtype=object)
    return np.atleast_2d(array)


def _with_columns(part: Any, names: list[Hashable], title: str) -> pd.DataFrame:
    if not isinstance(part, pd.DataFrame):
        if part.shape[1:] != (len(names),):
            raise cg.InputError(
                f"a row of {title} has shape {part.shape[1:]}, "
                f"but there are {len(names)} columns: {cg.listed(names)}"
            )
        return pd.DataFrame(part, columns=names).infer_objects()
    if list(part.columns) == names:
        return part
    if missing := [name for name in names if name not in part.columns]:
        raise cg.InputError(f"{title} lacks {cg.listed(missing)}, which X has")
    return part[names]


def _stacked(parts: list[np.ndarray]) -> np.ndarray:
    """Arrays (rows, columns) as one (columns, rows) with contiguous columns."""
    matrix = np.empty((parts[0].shape[1], sum(map(len, parts))), np.result_type(*parts))
    return np.concatenate([part.T for part in parts], axis=1, out=matrix)


def _joined(parts: list[pd.Series], untyped: list[bool]) -> Any:
    """One column of the rows and the background, in a type that changes no value."""
    if categorical := [p.dtype for p in parts[::-1] if isinstance(p.dtype, pd.CategoricalDtype)]:
        # Some models read only the codes. The fuller list, or else the background's, is the
        # likelier to be the fitted one.
        known = max(categorical, key=lambda dtype: len(dtype.categories))
        seen = pd.Index([cell for part in parts for cell in part.dropna().unique()]).unique()
        new = seen.difference(known.categories, sort=False)
        dtype = pd.CategoricalDtype([*known.categories, *new], known.ordered) if len(new) else known
        return pd.Categorical(
            np.concatenate([part.to_numpy(object) for part in parts]), dtype=dtype
        )
    if parts[0].dtype != parts[-1].dtype:
        parts = _in_one_type(parts, untyped)
    is_plain = isinstance(parts[0].dtype, np.dtype)
    return np.concatenate(parts) if is_plain else pd.concat(parts).array


def _in_one_type(parts: list[pd.Series], untyped: list[bool]) -> list[pd.Series]:
    """Both in the likeliest type that holds them: the background's, unless only X has types."""
    rows, background = parts
    trusted, other = parts if untyped == [False, True] else parts[::-1]
    dtypes = [trusted.dtype, *([] if other.dtype == object else [other.dtype]), np.dtype(float)]
    are_plain = all(
        isinstance(part.dtype, np.dtype) and part.dtype.kind in "biuf" for part in parts
    )
    if are_plain and untyped[0] == untyped[1]:  # so whole floats stay floats beside integer zeros
        dtypes.insert(0, np.result_type(rows.dtype, background.dtype))
    # pandas takes a lone NaT for a date without a zone, but it is a gap of any type.
    parts = [part.astype(object) if part.isna().all() else part for part in parts]
    for dtype in dtypes:
        if all(_survives(part, dtype) for part in parts):
            return [part.astype(dtype) for part in parts]
    raise cg.InputError(
        f"column {rows.name!r} is {rows.dtype} in X and {background.dtype} in the background; "
        "give both the type that the model was fitted on"
    )


def _survives(cells: Any, dtype: Any) -> bool:
    """Whether a column or an array keeps every value and every gap in this type."""
    if cells.dtype == dtype:
        return True
    with suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
        cast, known = cells.astype(dtype), np.asarray(pd.notna(cells))
        return (pd.notna(cast) == known).all() and cast[known].tolist() == cells[known].tolist()
    return False
