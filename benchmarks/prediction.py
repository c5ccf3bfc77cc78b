"""SHAP values of black-box models, for 100 rows against a background of 100.

The models' own matrix products take most of the time, so both sides get their better number of
BLAS threads.
"""

import tracemalloc
import warnings
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

import coopgame as cg
from benchmarks.harness import Row, at_most, best_time, check_same, faster, peer_time
from coopgame.plugins import prediction

ROWS = 100
# Errors are measured on this many rows. The peers go row by row, so they are timed on these too.
FEW_ROWS = 10
# The default budgets of shap's permutation explainer and, at 30 features, its kernel explainer.
PEER_BUDGETS = (500, 2108)
# From the quickest to the most precise.
OUR_SAMPLERS = [*map(cg.Permutation, (60, 118)), *map(cg.Kernel, (180, 240, 360, 500, 720, 1440))]
OUR_SAMPLERS += [cg.Surrogate(720), cg.Kernel(3_000), *map(cg.Surrogate, (1_440, 3_000))]
CHEAP, COSTLY = "a linear function", ("boosted trees", "an MLP")


def bench_exact():
    import shap

    for name in (CHEAP, *COSTLY):
        model, rows, background = _problem(name, 10)
        explainer = shap.ExactExplainer(model, shap.maskers.Independent(background, ROWS))
        explainer(rows[:2], silent=True)  # compiles its loops
        ours, found = peer_time(partial(_ours, model, rows, background, cg.Exact()), seconds=3)
        theirs, expected = peer_time(partial(explainer, rows, silent=True), seconds=3)
        check_same(found, expected.values)
        work, target = f"SHAP values of {name}, 10 features, exact", 2 if name == CHEAP else 1
        yield faster(work, "shap's ExactExplainer", ours, theirs, target=target)


def bench_sampled_cheap():
    """Every sampler is exact on a linear function, so each gets the least budget at which it is."""
    model, rows, background = _problem(CHEAP, 30)
    exact = (rows - background.mean(axis=0)) * model(np.eye(30))
    ours, found = peer_time(partial(_ours, model, rows, background, OUR_SAMPLERS[0]))
    check_same(found, exact)
    races = {}
    for peer, (prepare, least_budget) in PEERS.items():
        explain = prepare(model, background, least_budget)
        check_same(explain(rows), exact, tolerance=1e-5)  # a later sample may be singular
        theirs, _ = peer_time(partial(explain, rows), seconds=1)
        races[peer, least_budget, OUR_SAMPLERS[0]] = ours, theirs
    yield from _closest_races(CHEAP, races)


def bench_sampled_trees():
    yield from _at_equal_error(COSTLY[0])


def bench_sampled_network():
    yield from _at_equal_error(COSTLY[1])


def bench_one_row():
    for name in COSTLY:
        yield from _at_equal_error(name, 1)


def bench_surrogate_peers():
    """These fit a model for each row, which leaves them no hope on a linear function."""
    for name in COSTLY:
        yield from _at_equal_error(name, peers=SURROGATE_PEERS)


def bench_rows():
    for count, title in (10, "exact"), (30, "sampled"):
        model, _, background = _problem(CHEAP, count)
        rows = _data(count)[0][: 10 * ROWS]
        explain = partial(prediction.explain, model, background=background, rng=0)
        few, many = partial(explain, rows[:ROWS]), partial(explain, rows)
        # The best of many short runs would be luckier than the best of a few long ones.
        with threadpool_limits(1):  # a second BLAS thread helps in some runs and not in others
            short, firsts = best_time(lambda few=few: [few() for _ in range(10)], seconds=5)
            long, every = best_time(many, seconds=5)
        check_same(every.values[:ROWS], firsts[0].values)
        work = f"SHAP values of 1,000 rows, {count} features, {title}"
        yield at_most(work, "100 rows", long, short / 10, target=11)
        small, large = _working_memory(few), _working_memory(many)
        measured = f"{large / small:.2f}x its memory ({large:.1f} MB against {small:.1f} MB)"
        yield Row(
            f"{work}: working memory", "100 rows", measured, "at most 1.1x", large < 1.1 * small
        )


def _at_equal_error(name, count=ROWS, peers=None):
    """Race each peer against the quickest of our samplers whose error is no larger than its own."""
    model, rows, background = _problem(name, 30)
    rows, few = rows[:count], rows[:FEW_ROWS]
    # These are unbiased, so their own error adds the same to everybody's.
    with threadpool_limits(1):
        precise = _ours(model, few, background, cg.Permutation(12_000), rng=99)

    @cache
    @threadpool_limits.wrap(1)
    def our_error(method):
        found = [_ours(model, few, background, method, rng=seed) for seed in range(3)]
        return np.mean((found - precise) ** 2)

    @cache
    def our_time(method):
        return peer_time(partial(_ours, model, rows, background, method))[0]

    races = {}
    for peer, (prepare, _) in (peers or PEERS).items():
        for budget in PEER_BUDGETS:
            explain = prepare(model, background, budget)
            seconds, found = peer_time(partial(explain, few), seconds=0)
            error = np.mean((found - precise) ** 2)
            assert error < 0.1 * precise.var(), f"{peer} estimates something else"
            method = next(method for method in OUR_SAMPLERS if our_error(method) <= error)
            races[peer, budget, method] = our_time(method), seconds * count / FEW_ROWS
    if count == ROWS:
        yield from _closest_races(name, races)
    else:
        yield from _closest_races(f"{name}, one row", races, kernel_target=2)


def _closest_races(name, races, kernel_target=5):
    """The least favourable race against shap's kernel explainer, and against any other peer."""
    for is_kernel, target in (True, kernel_target), (False, 2):
        entrants = [race for race in races if (race[0] == SHAP_KERNEL) == is_kernel]
        if not entrants:
            continue
        closest = min(entrants, key=lambda race: races[race][1] / races[race][0])
        peer, budget, method = closest
        ours = f"`{type(method).__name__}({method.budget})`"
        work = f"SHAP values of {name}, 30 features, equal error, by {ours}"
        rival = f"{peer} at a budget of {budget:,}" + ", the best of the rest" * (not is_kernel)
        yield faster(work, rival, *races[closest], target=target)


def _working_memory(function):
    """The peak in MB, less what the explanation itself goes on holding."""
    tracemalloc.start()
    kept = function()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del kept
    return (peak - held) / 1e6


@cache
def _data(count):
    """Simulated: correlated features, with as many interactions of two or three as features."""
    rng = np.random.default_rng(count)
    rows = rng.normal(size=(2_000, count)) + rng.normal(size=(2_000, 1)) / 2
    outcomes = rows @ rng.normal(size=count) / 2
    for term in range(count):
        team = rng.choice(count, 2 + term % 2, replace=False)
        outcomes += 2 * rng.normal() * np.tanh(rows[:, team]).prod(axis=1)
    return rows, outcomes


def _problem(name, count):
    """The model as a plain function, the rows to explain and the background."""
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.neural_network import MLPRegressor

    rows, outcomes = _data(count)
    if name == CHEAP:
        slopes = np.linspace(-1, 2, count)
        return (lambda batch: batch @ slopes), rows[:ROWS], rows[-ROWS:]
    trees = GradientBoostingRegressor(n_estimators=50, max_depth=4, max_features=0.3)
    network = MLPRegressor(hidden_layer_sizes=(32, 16), max_iter=40, learning_rate_init=0.01)
    model = (trees if name == COSTLY[0] else network).set_params(random_state=0)
    with warnings.catch_warnings(action="ignore"):  # the network need not converge
        model.fit(rows, outcomes)
    return model.predict, rows[:ROWS], rows[-ROWS:]


def _ours(model, rows, background, method, rng=0):
    return prediction.explain(model, rows, background, method=method, rng=rng).values


def _shap_kernel(model, background, budget):
    import shap

    np.random.seed(0)  # noqa: NPY002 (shap draws from the global generator)
    explainer = shap.KernelExplainer(model, background)
    return partial(explainer.shap_values, nsamples=budget, l1_reg=False, silent=True)


def _shap_permutation(model, background, budget):
    import shap

    explainer = shap.PermutationExplainer(model, shap.maskers.Independent(background, ROWS), seed=0)
    explainer(background[:1], max_evals=budget, silent=True)  # compiles its loops
    return lambda rows: explainer(rows, max_evals=budget, batch_size=budget, silent=True).values


def _shapiq(estimator, model, background, budget, **options):
    import shapiq

    imputer = shapiq.MarginalImputer(model, background, sample_size=ROWS, random_state=0)
    solver = getattr(shapiq.approximator, estimator)(background.shape[1], random_state=0, **options)

    def explain(rows):
        with warnings.catch_warnings(action="ignore"):
            found = [solver.approximate(budget, imputer.fit(row)) for row in rows]
        return np.array([values.get_n_order_values(1) for values in found])

    return explain


SHAP_KERNEL = "shap's KernelExplainer"
# How to prepare each peer, and the least budget at which it solves a linear function.
PEERS = {
    SHAP_KERNEL: (_shap_kernel, 70),
    "shap's PermutationExplainer": (_shap_permutation, 61),
    "shapiq's KernelSHAP": (partial(_shapiq, "KernelSHAP", pairing_trick=True), 100),
    "shapiq's LeverageSHAP": (partial(_shapiq, "LeverageSHAP", pairing_trick=True), 70),
    "shapiq's PermutationSamplingSV": (partial(_shapiq, "PermutationSamplingSV"), 32),
}
SURROGATE_PEERS = {
    "shapiq's OddSHAP": (partial(_shapiq, "OddSHAP"), None),
    "shapiq's RegressionMSR": (partial(_shapiq, "RegressionMSR", index="SV"), None),
}
