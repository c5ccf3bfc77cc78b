"""Build the design of rows that are never all in memory.

The first rows suggest a plan: which columns have words, and which levels each factor has. If the
other rows bear it out, one pass is enough. If not, that pass yields a better plan for the next.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

import coopgame as cg
from coopgame.files import find_column
from coopgame.plugins._importance.coding import Memory, code_factor
from coopgame.plugins._importance.design import Design
from coopgame.plugins._importance.digests import Digest, Plan, joined
from coopgame.plugins._importance.non_answers import NonAnswers
from coopgame.plugins._importance.options import Options
from coopgame.plugins._importance.rows import check_weights, completed, infinite_cell, lone_levels
from coopgame.plugins._importance.specification import Specification, as_sentences
from coopgame.plugins._importance.stored import Stored
from coopgame.plugins._importance.summed import SummedDesign
from coopgame.plugins._importance.tallies import Tally, Use
from coopgame.plugins._importance.variables import Variable, as_declared


def summed_design(
    specification: Specification,
    stored: Stored,
    options: Options,
    check_outcome: Callable[[Design], None],
) -> SummedDesign:
    """What `build_design` makes of the whole table, given the specification of its first rows."""
    non_answers = NonAnswers(options.missing_codes, specification.frame.columns, {})
    plan = _first_plan(specification, options, non_answers)
    while (better := _improved(plan, plan.digest(stored.first_part))) is not None:
        plan = better

    columns = list(dict.fromkeys(use.name for use in plan.uses))
    while True:
        digest = stored.add_up(plan.digest, columns, {use.name for use in plan.worded})
        _check_columns(digest.tallies.values(), non_answers)
        if (better := _improved(plan, digest)) is None:
            break
        plan = better
    digest.counts.check(options)
    if digest.design is None or digest.failure:
        raise digest.failure or _learned(plan, digest)[1][0]

    tallies = {(use.role, use.name): tally for use, tally in digest.tallies.items()}
    counts = {
        name: pd.Series(own)[_as_read(own, tallies["variable", name]).categories]
        for name, own in digest.levels.items()
    }
    design = digest.design
    if not isinstance(design.outcome, np.ndarray):
        design = replace(
            design, outcome=pd.Categorical(counts[plan.model.outcome.variables[0]].index)
        )
    check_outcome(design)
    by = [tally for (role, _), tally in tallies.items() if role == "by"]
    design = replace(
        design,
        segments=_as_read(digest.sums, by[0]) if by else None,
        remarks=(*as_sentences(stored.notes), *plan.model.remarks, *lone_levels(counts)),
    )
    return SummedDesign(
        **vars(design),
        summed=reduce(add, digest.sums.values()),
        by_segment=digest.sums,
        rows_read=digest.counts.given,
    )


def _first_plan(specification: Specification, options: Options, non_answers: NonAnswers) -> Plan:
    model, factors = completed(specification, options)
    head = model.frame
    quantities = {name for factor in factors if not factor.as_levels for name in factor.variables}
    uses = [
        Use("variable", name, tuple(non_answers.of(name)), name not in quantities)
        for name in dict.fromkeys(name for factor in factors for name in factor.variables)
    ]
    if options.weights is not None:
        uses.append(Use("weights", find_column(options.weights, head.columns), (), False))
    if options.by is not None:
        name = find_column(options.by, head.columns)
        uses.append(Use("by", name, tuple(non_answers.of(name)), True))
    model = model.with_levels(name for name, kind in head.dtypes.items() if kind == "category")
    landmarks = {use: non_answers.landmarks(use.name) for use in uses}
    # Workers get the plan, so it carries no rows, no generator and no function that is not called.
    source = " ".join(factor.expression or "" for factor in factors)
    functions = {name: f for name, f in model.functions.items() if name in source}
    model = replace(model, frame=pd.DataFrame(columns=head.columns), functions=functions)
    return Plan(model, replace(options, rng=None, method=None), landmarks)


def _improved(plan: Plan, digest: Digest) -> Plan | None:
    """The plan with what a pass has shown, unless that is nothing new."""
    worded = {use for use, tally in digest.tallies.items() if tally.words} - plan.worded
    if worded:
        if any(use.role == "weights" for use in worded):
            for use in worded:
                digest.tallies[use].check_texts()
            check_weights(pd.Categorical([]))
        model = plan.model.with_levels(use.name for use in worded if use.role == "variable")
        return replace(plan, model=model, worded=plan.worded | worded, examples={}, memory={})
    if not digest.examples:
        return None
    plan = replace(plan, examples=joined(plan.examples, digest.examples))
    return replace(plan, memory=_learned(plan, digest)[0])


def _learned(plan: Plan, digest: Digest) -> tuple[Memory, list[cg.InputError]]:
    """What coding learns from the examples. It may fail until a level that it names turns up."""
    tallies = {use.name: tally for use, tally in digest.tallies.items() if use.role == "variable"}
    memory: Memory = {}
    failures = []
    for factor, examples in plan.examples.items():
        columns = zip(factor.variables, zip(*examples.values(), strict=True), strict=True)
        variables = {name: _as_read(values, tallies[name]) for name, values in columns}
        try:
            code_factor(factor, variables, plan.model.functions, memory)
        except cg.InputError as error:
            failures.append(error)
    return memory, failures


def _as_read(values: Iterable[Hashable], tally: Tally) -> Any:
    """Some of a column's values, with their levels in the order of the whole column's."""
    if tally.categories:
        return pd.Categorical(list(values), list(tally.categories)).remove_unused_categories()
    if tally.words:
        return pd.Categorical(list(values))
    numbers: Variable = as_declared(np.array(list(values), dtype=float), (), tally.use.as_levels)
    return numbers


def _check_columns(tallies: Iterable[Tally], non_answers: NonAnswers) -> None:
    """The checks of `read_variables`, on whole columns."""
    for tally in tallies:
        use = tally.use
        tally.check_texts()
        if tally.words or not tally.bins:
            continue
        if tally.infinite:
            raise infinite_cell(use.name, tally.infinite)
        if use.role == "variable" and tally.rows:
            numbers, counts = tally.bins.stand_ins()
            non_answers.check(use.name, numbers, tally.declared.__getitem__, counts)
    non_answers.compare()
