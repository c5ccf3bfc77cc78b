"""The options and the output that the importance subcommands share."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from cyclopts import Group, Parameter

import coopgame as cg
from coopgame import files
from coopgame.cli import MethodName, named_solver, with_flags
from coopgame.plugins._importance import export, text
from coopgame.plugins._importance.adjusted_fit import AdjustedFit
from coopgame.plugins._importance.coefficients import Rule
from coopgame.plugins._importance.non_answers import OTHER_COLUMNS
from coopgame.plugins._importance.options import Interval
from coopgame.plugins._importance.result import Importance
from coopgame.plugins._importance.specification import Columns


@Parameter(name="*", group=Group("The model", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Terms:
    """What to explain, and by what.

    Attributes:
        target: The column to explain.
        predictors: The columns that explain it. By default, all the others.
        exclude: Columns to leave out.
        formula: In place of the above, a formula such as "y ~ a * b + log(c)".
        factors: Columns of numbers that are categories.
        always: Controls that are in every model.
        groups: Predictors that count as one, each group as NAME=A,B.
        weights: The column of sampling weights.
        missing: What a gap means. By default its row is dropped, unless over half would be.
        missing_codes: Values that mean no answer, such as 98 99, or none. COLUMN=98,99 or
            COLUMN=none gives a column its own.
        by: The column whose values are segments to compare.
    """

    target: str | None = None
    predictors: list[str] | None = None
    exclude: list[str] | None = None
    formula: str | None = None
    factors: list[str] | None = None
    always: list[str] | None = None
    groups: list[str] | None = None
    weights: str | None = None
    missing: Literal["drop", "not_applicable", "not_asked", "pairwise"] | None = None
    missing_codes: list[str] | None = None
    by: str | None = None

    def arguments(self, frame: pd.DataFrame) -> dict[str, Any]:
        """The arguments of an `importance` function."""

        def names(words: list[str] | None) -> list[str]:
            return [name for word in words or [] for name in _listed(word, frame)]

        if (self.target is None) == (self.formula is None) or (self.formula and self.predictors):
            raise cg.InputError("give either --target, with or without --predictors, or --formula")
        left_out = [files.find_column(name, frame.columns) for name in names(self.exclude)]
        groups = dict(_assignment(word, "--groups") for word in self.groups or [])
        if len(groups) < len(self.groups or []):
            raise cg.InputError("two groups have the same name")
        return {
            "source": self.formula or Columns(self.target, names(self.predictors) or None),
            "data": frame.drop(columns=left_out) if left_out else frame,
            "factors": names(self.factors) or None,
            "always": names(self.always),
            "groups": {name: _listed(members, frame) for name, members in groups.items()},
            "weights": self.weights,
            "missing": self.missing,
            "missing_codes": _codes(self.missing_codes),
            "by": self.by,
        }


@Parameter(name="*", group=Group("Precision", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Precision:
    """Intervals, and how the values are computed.

    Attributes:
        bootstrap: How many resamples to draw for intervals or standard errors, such as 1000.
        cluster: The column, such as a respondent's number, whose rows are resampled together.
        interval: The kind of interval; auto widens percentiles to allow for chance fit.
        level: The intervals' confidence level.
        method: By default exact while that takes seconds, and then permutation.
        budget: The most evaluations for a sampling method.
        seed: The seed of all randomness.
    """

    bootstrap: int | None = None
    cluster: str | None = None
    interval: Interval = "auto"
    level: float = 0.95
    method: MethodName | None = None
    budget: int | None = None
    seed: int = 0

    def arguments(self) -> dict[str, Any]:
        """The arguments of an `importance` function."""
        method = named_solver(self.method, budget=self.budget)
        given = {
            name: getattr(self, name) for name in ("bootstrap", "cluster", "interval", "level")
        }
        return given | {"method": method, "rng": self.seed}


@Parameter(name="*", group=Group("Output", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class Output:
    """What to print and to write.

    Attributes:
        format: How to print the result.
        show: More tables.
        output: A file for the tables: .xlsx, .csv, .tsv or .json.
        report: An .html file for one page with the tables, the plots and the method.
    """

    format: Literal["table", "csv", "json"] = "table"
    show: Annotated[tuple[export.Extra, ...], Parameter(show_default=False)] = ()
    output: Path | None = None
    report: Path | None = None

    def deliver(self, compute: Callable[[], Importance], *inputs: Path | None) -> None:
        """Check the files to write before the work is done, then do it, write and print."""
        self._check_files(*inputs)
        if self.format == "csv" and self.show:
            raise cg.InputError("CSV holds one table; with --show, use --format json or table")

        result = compute()
        result.notes = [with_flags(note) for note in result.notes]
        if self.format == "table":
            extras = export.extra_tables(result, self.show).items()
            blocks = [
                f"{text.title(name)}\n{text.aligned(text.formatted(t))}" for name, t in extras
            ]
            printed = "\n\n".join([repr(result), *blocks]) + "\n"
        elif self.format == "csv":
            printed = files.csv_text(export.single_table(result))
        else:
            printed = export.as_json(result, self.show) + "\n"
        if self.output is not None:
            result.save(self.output, *self.show)
        if self.report is not None:
            result.report(self.report, *self.show)
        self._print(printed, result.notes)

    def deliver_fit(self, compute: Callable[[], AdjustedFit], *inputs: Path | None) -> None:
        """The same for adjusted coefficients."""
        refuse_with_coefficients("its tables compare shares", show=self.show)
        refuse_with_coefficients("its page presents shares; use --output", report=self.report)
        self._check_files(*inputs)
        fit = compute()
        fit.notes = [with_flags(note) for note in fit.notes]
        if self.output is not None:
            fit.save(self.output)
        if self.format == "table":
            printed = repr(fit) + "\n"
        else:
            printed = files.csv_text(fit.table) if self.format == "csv" else fit.to_json() + "\n"
        self._print(printed, [*fit.explanation()[1:], *fit.notes])

    def _check_files(self, *inputs: Path | None) -> None:
        for path, suffixes in [(self.output, export.SUFFIXES), (self.report, (".html", ".htm"))]:
            if path is not None:
                export.check_destination(path, suffixes)
                if path.exists() and any(given and path.samefile(given) for given in inputs):
                    raise cg.InputError(f"{path} is an input, and writing would destroy it")

    def _print(self, printed: str, notes: list[str]) -> None:
        print(printed, end="")
        if self.format != "table":
            for note in notes:
                print(f"note: {note}", file=sys.stderr)


@Parameter(name="*", group=Group("Coefficients", sort_key=2.5))
@dataclass(frozen=True, kw_only=True)
class Adjusting:
    """Whether to fit coefficients, and how.

    Attributes:
        coefficients: Give the coefficients of Shapley value regression, in place of shares.
        rule: How Shapley values become coefficients. By default, net_effects.
    """

    coefficients: Annotated[bool, Parameter(negative=(), show_default=False)] = False
    rule: Rule | None = None

    def arguments(self, shared: dict[str, Any]) -> dict[str, Any]:
        """Those of an `importance` function, for `shapley_regression` if that is wanted."""
        if not self.coefficients:
            if self.rule is not None:
                raise cg.InputError("--rule turns shares into coefficients; add --coefficients")
            return shared
        own = shared | {"rule": self.rule or "net_effects"}
        refuse_with_coefficients("each column needs its own coefficient", groups=own.pop("groups"))
        refuse_with_coefficients("that fits one model to all rows", by=own.pop("by") is not None)
        refuse_with_coefficients(
            "that gives standard errors, since intervals would miss the true coefficients",
            interval=own.pop("interval") != Precision.interval,
            level=own.pop("level") != Precision.level,
        )
        return own


def refuse_with_coefficients(reason: str, **given: Any) -> None:
    """Raise if any of these options, which only shares have a use for, is true."""
    for name, value in given.items():
        if value:
            raise cg.InputError(f"--{name} cannot be used with --coefficients: {reason}")


def _listed(word: str, frame: pd.DataFrame) -> list[str]:
    """Names joined by commas, unless the commas are part of one column's name."""
    if word in frame.columns:
        return [word]
    return [name.strip() for name in word.split(",") if name.strip()]


def _assignment(word: str, option: str) -> tuple[str, str]:
    name, _, members = word.partition("=") if option == "--groups" else word.rpartition("=")
    if not name.strip() or not members.strip():
        raise cg.InputError(f"{option} takes NAME=A,B for each, not {word!r}")
    return name.strip(), members


def _codes(words: list[str] | None) -> Any:
    def values(word: str) -> list[Any]:
        texts = [code.strip() for code in word.split(",") if code.strip() not in ("", "none")]
        numbers = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").tolist()
        return [
            t if pd.isna(n) else n if n % 1 else int(n) for t, n in zip(texts, numbers, strict=True)
        ]

    if words is None:
        return None
    own = dict(_assignment(word, "--missing-codes") for word in words if "=" in word)
    if shared := [word for word in words if "=" not in word]:
        own[OTHER_COLUMNS] = ",".join(shared)
    return {name: values(codes) for name, codes in own.items()}
