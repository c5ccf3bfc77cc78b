"""A result in words and aligned columns, for a terminal or a notebook."""

from __future__ import annotations

from html import escape
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from coopgame.plugins._importance.analysis import Analysis
    from coopgame.plugins._importance.result import Importance

_FORMATS = {
    "share": "{:.1%}",
    "share_lower": "{:.1%}",
    "share_upper": "{:.1%}",
    **dict.fromkeys(["reach", "noise", "cumulative_reach", "cumulative_noise"], "{:.1%}"),
    **dict.fromkeys(["coefficient", "ols", "logit", "fisher"], "{:.4g}"),
    **dict.fromkeys(["bootstrap_se", "ols_bootstrap_se"], "{:.3g}"),
    "t": "{:.1f}",
    "vif": "{:.1f}",
    "standard_error": "{:.1e}",
}
# These would make the main table too wide for a terminal.
_DETAILS = ["share_lower", "share_upper", "rank_lower", "rank_upper"]


class Summary(str):
    """Tables and sentences as text, which shows itself at a prompt and in a notebook."""

    html: str

    @classmethod
    def of(cls, sections: list[tuple[str, pd.DataFrame]], sentences: list[str]) -> Summary:
        """From each table's title and formatted cells, and what follows the tables."""
        summary = cls(_plain(sections, sentences))
        summary.html = _html(sections, sentences)
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.html


def headline(result: Importance) -> str:
    """What was shared out, from how many rows, and how."""
    kind = "rows" if result._analysis.design.weights is None else "weighted rows"
    rows = "" if result.rows is None else f"{result.rows:,} {kind}, "
    fit = result.baseline + result.total
    return f"{result.outcome}: {result.statistic} = {fit:.4f} ({rows}{result.method})"


def title(name: str) -> str:
    """A table's name as a heading."""
    return name.replace("_", " ").capitalize()


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """A table's cells as people read them."""

    def cell(value: Any, column: Any) -> str:
        if column == "sign":
            return {1: "+", -1: "-"}.get(value, "")
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, float):
            return "" if np.isnan(value) else _FORMATS.get(column, "{:.4f}").format(value)
        return str(value)

    cells = {column: [cell(value, column) for value in table[column]] for column in table}
    return pd.DataFrame(cells, index=table.index, columns=table.columns)


def shares_by_segment(segments: pd.DataFrame, order: pd.Index) -> pd.DataFrame:
    """A column of shares for each segment, above its fit and its base."""
    columns = {}
    for name, table in segments.groupby(level="segment", sort=False):
        cells = formatted(table.droplevel("segment").loc[order])
        columns[name] = [*cells["share"], cells["total"].iloc[0], cells["rows"].iloc[0]]
    return pd.DataFrame(columns, index=[*order, "(total)", "(rows)"])


def as_text(result: Importance) -> str:
    """The result for a terminal, the most important player first."""
    return _plain(_sections(result), _footer(result))


def _plain(sections: list[tuple[str, pd.DataFrame]], sentences: list[str]) -> str:
    blocks = [f"{title}\n{aligned(table)}" for title, table in sections]
    footer = "\n".join(fill(line, 100) for line in sentences)
    return "\n\n".join([*blocks, footer]).strip()


def aligned(cells: pd.DataFrame) -> str:
    """Cells under one header line, with the labels on the left."""
    labels = cells.index.to_frame(index=False).astype(str)
    columns = [[str(name or ""), *labels.iloc[:, k]] for k, name in enumerate(cells.index.names)]
    columns += [[str(name), *column] for name, column in cells.items()]
    widths = [max(map(len, column)) for column in columns]
    padded = [
        [(str.ljust if k < labels.shape[1] else str.rjust)(c, widths[k]) for c in column]
        for k, column in enumerate(columns)
    ]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def as_html(result: Importance) -> str:
    """The result for a notebook."""
    return _html(_sections(result), _footer(result))


def _html(sections: list[tuple[str, pd.DataFrame]], sentences: list[str]) -> str:
    blocks = [f"<p><b>{escape(title)}</b></p>{table.to_html()}" for title, table in sections]
    blocks += [f"<p>{escape(line)}</p>" for line in sentences]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _sections(result: Importance) -> list[tuple[str, pd.DataFrame]]:
    table = result.table.sort_values("rank", kind="stable")
    sections = [(headline(result), formatted(table.drop(columns=_DETAILS, errors="ignore")))]
    if result.members is not None:
        sections.append(("Within groups", formatted(result.members)))
    if result.segments is not None:
        sections.append(("Shares by segment", shares_by_segment(result.segments, table.index)))
    return sections


def _footer(result: Importance) -> list[str]:
    is_plain = result.method == "exact" and "lower" not in result.table
    return [*([] if is_plain else result.explanation()[1:]), *result.notes]


def method_sentences(analysis: Analysis) -> list[str]:
    """What the values are, and then how they were computed and how precise they are."""
    design, options, whole = analysis.design, analysis.options, analysis.parts[0]
    meaning = (
        f"Each value is the mean gain in {whole.model.statistic} when the predictor joins the "
        "model, over all the orders in which the predictors could join"
    )
    meaning += ", an interaction after its main effects." if design.precedence else "."
    sentences = [meaning + ("" if design.weights is None else " Rows are weighted.")]
    if whole.allocation.method == "exact":
        sentences.append("The values are exact.")
    else:
        sentences.append(
            f"The values were estimated by {whole.allocation.method}, with standard errors of at "
            f"most {whole.allocation.standard_error.max():.1e}."
        )
    if (resamples := analysis.resamples) is not None:
        kind = "BCa" if options.interval == "bca" else "percentile"
        units = "rows" if design.clusters is None else f"{design.clusters.max() + 1:,} clusters"
        sentences.append(
            f"The intervals are {100 * options.level:g}% {kind} intervals from "
            f"{options.bootstrap:,} resamples of {units}"
            f"{', widened to allow for chance fit' if options.interval == 'auto' else ''}."
        )
        if resamples.sampling_error:
            sentences.append(
                "Resamples were solved by sampling, with standard errors of about "
                f"{resamples.sampling_error:.1e} or less."
            )
        sentences.append(
            "Even noise gets some share: a predictor whose rows are shuffled stays below the "
            f"value marked 'shuffled' {100 * options.level:g}% of the time."
        )
    return sentences
