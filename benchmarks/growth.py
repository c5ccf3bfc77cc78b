"""How the time of each call grows when it is given ten times the usual rows."""

from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import coopgame as cg
from benchmarks.harness import at_most, best_time
from benchmarks.regression import drivers
from coopgame.cli import main
from coopgame.plugins import classification, prediction, regression

USUAL_ROWS, PREDICTORS = 5_000, 8
FOLDER = TemporaryDirectory()


@cache
def complete(rows):
    predictors, outcome = drivers(rows, PREDICTORS, seed=41)
    return predictors.assign(y=outcome) + 20  # elasticities need means away from 0


def with_gaps(rows):
    frame = complete(rows)
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)


def saved(rows):
    complete(rows).to_csv(path := Path(FOLDER.name, f"{rows}.csv"), index=False)
    return str(path)


def model(function, **options):
    return partial(function, "y ~ .", rng=0, n_jobs=1, **options)


def command(*options):
    def run(path):
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            assert not main(["regression", path, "--target", "y", *options])

    return run


def report(frame):
    result = model(regression.importance, by=np.arange(len(frame)) % 4)(frame)
    result.report(Path(FOLDER.name, "report.html"), "dominance", "measures")


def penalised(frame):
    return cg.shapley(regression.elastic_net_game("y ~ .", frame, penalty=0.1))


def two_classes(rows):
    frame = complete(rows)
    return frame.assign(y=frame.y > frame.y.median())


def predictors(rows):
    return complete(rows).drop(columns="y")


def fewer(rows):
    """A black box costs a prediction for every coalition and background row."""
    return complete(rows // 100)


@cache
def boosted():
    from sklearn.ensemble import GradientBoostingRegressor

    return GradientBoostingRegressor(random_state=0).fit(predictors(500), complete(500).y)


def explained(rows):
    return prediction.explain(boosted(), predictors(rows), n_jobs=1)


def black_box(function, **options):
    def run(frame):
        rows, outcomes = frame.drop(columns="y"), [frame.y] * (function is prediction.sage)
        background = predictors(50)
        return function(lambda x: np.sin(x.sum(axis=1)), rows, *outcomes, background, **options)

    return run


def drawn(plot):
    return lambda explanation: plot(explanation, ax=Figure()).figure.savefig(BytesIO())


# Each call's name, what makes its input from a number of rows, and what is timed on that input.
CALLS: list[tuple[str, Callable, Callable]] = [
    ("`importance`", complete, model(regression.importance)),
    ("`importance`, 10 folds", complete, model(regression.importance, folds=10)),
    ("`importance`, 200 resamples", complete, model(regression.importance, bootstrap=200)),
    ("`importance`, gaps by EM", with_gaps, model(regression.importance, missing="not_asked")),
    ("`importance` by segment, with a report", complete, report),
    ("`shapley_regression`", complete, lambda d: model(regression.shapley_regression)(d).resid),
    (
        "`ShapleyRegressor`",
        complete,
        lambda d: regression.ShapleyRegressor().fit(d.filter(like="x"), d.y),
    ),
    ("`random_coefficients`", complete, model(regression.random_coefficients)),
    ("`granger_koyck`, 19 resamples", complete, model(regression.granger_koyck, bootstrap=19)),
    ("`individual_drivers`", complete, lambda d: model(regression.individual_drivers)(d).table),
    (
        "`correlated_prediction`",
        complete,
        model(regression.correlated_prediction, change={"x0": 1}),
    ),
    ("`elasticities`", complete, model(regression.elasticities)),
    ("`suppression`", complete, lambda d: regression.suppression("y ~ .", d).synergy),
    ("`compare`, 20 resamples", complete, model(regression.compare, bootstrap=20)),
    ("`elastic_net_game`, solved", complete, penalised),
    ("`coopgame regression`", saved, command()),
    ("`coopgame regression --coefficients`", saved, command("--coefficients")),
    ("`classification.importance`", two_classes, model(classification.importance)),
    ("`explain`, trees", predictors, lambda d: prediction.explain(boosted(), d, n_jobs=1)),
    ("`explain`, a black box, on 1%", fewer, black_box(prediction.explain)),
    ("`explain`, a copula, on 1%", fewer, black_box(prediction.explain, game="copula")),
    ("`explain` by `Lime`, on 1%", fewer, black_box(prediction.explain, method=prediction.Lime())),
    ("`sage`, on 1%", fewer, black_box(prediction.sage)),
    ("`interaction_values`", explained, prediction.Explanation.interaction_values),
    ("`beeswarm`", explained, drawn(prediction.Explanation.beeswarm)),
    ("`dependence`", explained, drawn(partial(prediction.Explanation.dependence, feature="x0"))),
]


def bench_rows():
    for name, make, call in CALLS:
        small, large = make(USUAL_ROWS), make(10 * USUAL_ROWS)
        with threadpool_limits(1):  # or only the larger input might be spread over cores
            call(large)  # so that neither time includes an import or a compilation
            usual, tenfold = (best_time(partial(call, d), seconds=1)[0] for d in (small, large))
        yield at_most(name, "a tenth of the rows", tenfold, usual, target=11)
