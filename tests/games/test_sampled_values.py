"""Sampled linear values: unbiased, within budget, and with honest standard errors."""

from math import comb

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import coopgame as cg
from coopgame.solvers import size_sample
from coopgame.transforms import graphs
from tests.games.by_definition import drawn, graph_on
from tests.oracles import Recorded, unanimity_sum

VOTES = np.random.default_rng(0).integers(1, 10, 14)
VOTING = cg.Game.from_batch(14, lambda rows: 2 + (rows @ VOTES > 0.55 * VOTES.sum()))
GRAPH = graph_on(VOTING, 16, seed=3)
SOLUTIONS = {
    "banzhaf": cg.banzhaf,
    "normalized": lambda game, **options: cg.banzhaf(game, normalized=True, **options),
    "flat": lambda game, **options: cg.semivalue(game, [1 / 14] * 14, **options),
    "rising": lambda game, **options: cg.semivalue(game, np.arange(14) / 91, **options),
    "one size": lambda game, **options: cg.semivalue(game, np.eye(14)[7], **options),
    "weighted": lambda game, **options: cg.weighted_shapley(game, range(1, 15), **options),
    "solidarity": cg.solidarity,
    "unions": lambda game, **options: cg.aumann_dreze(game, [range(13)], **options),
    "myerson": lambda game, **options: cg.myerson(game, GRAPH, **options),
    "position": lambda game, **options: cg.position_value(game, GRAPH, **options),
}


@pytest.mark.parametrize("name", SOLUTIONS)
def test_estimates_centre_on_the_truth_and_their_errors_match_their_spread(name):
    solution = SOLUTIONS[name]
    truth = solution(VOTING).values
    runs = [solution(VOTING, method=cg.Permutation(budget=900), rng=seed) for seed in range(40)]
    misses = np.array([run.values for run in runs]) - truth
    errors = np.array([run.standard_error for run in runs])
    assert (abs(misses.mean(axis=0)) <= 4 * errors.mean(axis=0) / np.sqrt(40) + 1e-12).all()
    assert np.mean(abs(misses) <= 2 * errors + 1e-12) > 0.9
    assert 0.8 < np.sqrt(np.mean(errors**2) / np.mean(misses**2)) < 1.3
    assert all(run.evaluations <= 900 and run.baseline == 2 for run in runs)


def test_sampled_solidarity_is_precise_and_keeps_to_its_budget():
    sizes, counted = np.arange(1, 15), []
    game = cg.Game.from_batch(14, lambda rows: counted.append(len(rows)) or (rows @ sizes) ** 0.7)
    sampled = cg.solidarity(game, method=cg.Permutation(budget=522), rng=0)
    assert sum(counted) == sampled.evaluations == 522
    np.testing.assert_allclose(sampled.values, cg.solidarity(game).values, rtol=0.1)


def test_banzhaf_estimates_are_unbiased_even_from_few_draws():
    game, method = drawn(8), cg.Permutation(budget=40)
    runs = np.array([cg.banzhaf(game, method=method, rng=seed).values for seed in range(600)])
    assert (
        abs(runs.mean(axis=0) - cg.banzhaf(game).values) < 3.5 * runs.std(axis=0) / 600**0.5
    ).all()


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_budget_that_covers_every_coalition_gives_the_exact_values(count):
    game = drawn(count, outputs=(2,))
    sampled = cg.banzhaf(game, method=cg.Permutation(budget=100), rng=0)
    np.testing.assert_allclose(sampled.values, cg.banzhaf(game).values, atol=1e-12)
    assert (sampled.evaluations, sampled.standard_error.max()) == (2**count, 0)


def test_pairwise_interactions_leave_no_noise_among_200_players():
    weights = np.linspace(1, 2, 200)
    game = cg.Game.from_batch(200, lambda rows: (rows @ weights) ** 2)
    sampled = cg.banzhaf(game, method=cg.Permutation(budget=4_000), rng=0)
    np.testing.assert_allclose(sampled.values, weights * weights.sum(), rtol=1e-5)


def test_a_majority_of_70_has_the_banzhaf_value_0_095():
    game = cg.Game.from_batch(70, lambda rows: rows.sum(axis=1) > 35)
    sampled = cg.banzhaf(game, method=cg.Permutation(), rng=0)
    np.testing.assert_allclose(sampled.values, comb(69, 35) / 2**69, atol=1e-3)


def test_thousands_of_players_do_not_overflow():
    game = cg.Game.from_batch(2_001, lambda rows: 3.0 * rows[:, 5])
    sampled = cg.banzhaf(game, method=cg.Permutation(budget=4_002), rng=0)
    assert (abs(sampled.values - 3 * np.eye(2_001)[5]) < 5 * sampled.standard_error).all()
    assert sampled.standard_error.max() < 0.1


def test_a_sample_without_a_swing_does_not_claim_to_be_exact():
    unanimity = cg.Game.from_batch(30, lambda rows: rows.all(axis=1))
    low, high = cg.banzhaf(unanimity, method=cg.Permutation(budget=500), rng=0).interval()
    assert (low < 2.0**-29).all()
    assert (high > 1e-4).all()
    shares = cg.banzhaf(unanimity, normalized=True, method=cg.Permutation(budget=500), rng=0)
    assert np.isinf(shares.standard_error).all()


def test_rtol_samples_on_until_it_is_met_for_each_output():
    game, _ = unanimity_sum(16, outputs=(2,))
    truth, recorded = cg.banzhaf(game).values, Recorded(game)
    sampled = cg.banzhaf(recorded, method=cg.Permutation(rtol=0.02), rng=0)
    assert (abs(sampled.values - truth) < 0.04 * abs(truth).max(axis=0)).all()
    assert 640 < sampled.evaluations == len(recorded.seen)


def test_values_on_a_large_graph_give_each_part_its_own_worth():
    game = cg.Game.from_batch(100, lambda rows: rows.sum(axis=1) ** 2)
    graph = nx.disjoint_union(nx.cycle_graph(70), nx.star_graph(28))
    for solution in (cg.myerson, cg.position_value):
        values = solution(game, graph, method=cg.Permutation(budget=1_000), rng=0).values
        assert [values[:70].sum(), values[70:99].sum(), values[99]] == pytest.approx([4900, 841, 1])


@pytest.mark.parametrize("name", ["banzhaf", "normalized", "rising", "weighted", "position"])
def test_a_sampler_that_cannot_serve_a_value_says_so(name):
    with pytest.raises(cg.InputError, match="Kernel cannot"):
        SOLUTIONS[name](VOTING, method=cg.Kernel(budget=500))


@pytest.mark.parametrize("name", SOLUTIONS)
def test_small_budgets_and_sampled_fractions_are_refused(name):
    with pytest.raises(cg.InputError, match="budget of 27 is too small"):
        SOLUTIONS[name](VOTING, method=cg.Permutation(budget=27))
    with pytest.raises(cg.InputError, match="fractions"):
        SOLUTIONS[name](VOTING, method=cg.Permutation(), fractions=True)


def test_mended_coin_tosses_are_uniform_among_the_coalitions_of_a_size(monkeypatch):
    monkeypatch.setattr(size_sample, "MOST_PLAYERS_SHUFFLED", 0)
    sizes = np.tile([0, 1, 3, 5, 6], 1000)
    rows = size_sample.random_rows(sizes, 6, np.random.default_rng(0))
    assert (rows.sum(axis=1) == sizes).all()
    for size in (1, 3, 5):
        _, counts = np.unique(rows[sizes == size], axis=0, return_counts=True)
        assert len(counts) == comb(6, size)
        assert chisquare(counts).pvalue > 0.001


def test_banzhaf_weights_in_floats_are_the_binomial_chances():
    expected = [comb(1199, size) / 2**1199 for size in range(1200)]
    assert cg.requests.Banzhaf().float_weights(1200).tolist() == expected


@pytest.mark.parametrize("links", [0, 120, 400])
def test_a_large_graph_game_agrees_with_networkx_on_every_prefix(links, monkeypatch):
    monkeypatch.setattr(graphs, "SEARCH_CELLS", 5000)
    rng, graph = np.random.default_rng(0), nx.gnm_random_graph(150, links, seed=0)
    weights, ordering = rng.random((150, 2)), rng.permutation(150)
    game = cg.Game.from_batch(150, lambda rows: 3 + (rows @ weights) ** 2)
    expected = np.full((151, 2), 3.0)
    for size in range(151):
        for part in nx.connected_components(graph.subgraph(ordering[:size].tolist())):
            expected[size] += weights[list(part)].sum(axis=0) ** 2
    restricted = graphs.graph_restricted(game, graph)
    prefixes = ordering.argsort() < np.arange(151)[:, None]
    np.testing.assert_allclose(restricted.evaluate(prefixes), expected)
    [added] = restricted.ordering_estimates(ordering[None], cg.requests.Shapley())
    np.testing.assert_allclose(added[ordering], np.diff(expected, axis=0))


def test_an_ordering_too_long_to_hold_at_once_is_walked_in_pieces():
    weights = np.arange(4500.0)
    game = cg.Game.from_batch(4500, lambda rows: (rows @ weights) ** 2)
    phi = cg.shapley(game, method=cg.Permutation(budget=9000), rng=0)
    np.testing.assert_allclose(phi.values, weights * weights.sum())
