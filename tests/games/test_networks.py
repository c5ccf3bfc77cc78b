"""Games on networks, against networkx one coalition at a time."""

from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import coopgame as cg
from coopgame import jit
from coopgame.games import Centrality, Connectivity, Flow, InducedSubgraph, SpanningTree, reach

UNDIRECTED = [nx.Graph, nx.MultiGraph]
GRAPHS = [*UNDIRECTED, nx.DiGraph, nx.MultiDiGraph]
UNITS = [1, Fraction(1, 3), 2**70 + 1, 2**60 + 1, 0.25]


def drawn(kind, seed, unit=1, *, links=11, least=0):
    """Six nodes in no order, with loops and, where the kind allows, parallel links."""
    rng, graph = np.random.default_rng(seed), kind()
    graph.add_nodes_from(rng.permutation(6).tolist())
    for a, b, size in rng.integers([0, 0, least], [6, 6, 5], (links, 3)).tolist():
        graph.add_edge(a, b, weight=size * unit)
    return graph


def assert_worths(game, oracle):
    worths = game.to_series()
    assert worths.tolist() == [oracle(set(coalition)) for coalition in worths.index]
    cg.check_game(game)


def assert_closed_forms(game):
    for solution in (cg.shapley, cg.banzhaf):
        known = solution(game, fractions=True)
        assert dict(known) == dict(solution(game, method=cg.Exact(), fractions=True))
        assert solution(game).method == "closed form"


def tree_cost(graph):
    tree = nx.minimum_spanning_edges(graph, data=True)
    return sum(link[-1]["weight"] for link in tree) if nx.is_connected(graph) else float("inf")


@pytest.fixture(params=["interpreted", "compiled"])
def _either_mode(request, monkeypatch):
    limit = float("inf") if request.param == "interpreted" else 0
    monkeypatch.setattr(jit, "STEPS_BEFORE_COMPILING", limit)


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("kind", UNDIRECTED)
def test_spanning_tree_costs_are_those_of_networkx(kind, unit):
    graph = drawn(kind, 0, unit)
    graph.add_weighted_edges_from((2, node, 6 * unit) for node in range(6))
    game = SpanningTree(graph, 2)
    assert (game.kind, 2 in game.players) == ("cost", False)
    assert_worths(game, lambda members: tree_cost(graph.subgraph(members | {2})))


@pytest.mark.parametrize("seed", range(4))
def test_through_others_a_coalition_pays_for_its_steiner_tree(seed):
    graph = drawn(nx.MultiGraph, seed, links=4)
    nx.add_path(graph, range(6), weight=3)
    supersets = [{0, *others} for size in range(6) for others in combinations(range(1, 6), size)]
    assert_worths(
        SpanningTree(graph, 0, through_others=True),
        lambda members: min(tree_cost(graph.subgraph(s)) for s in supersets if members <= s),
    )


def test_a_large_spanning_tree_can_be_sampled():
    graph, rng = nx.complete_graph(301), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {link: rng.random() for link in graph.edges}, "weight")
    shares = cg.shapley(SpanningTree(graph, 0), method=cg.Permutation(budget=1300), rng=0)
    assert shares.values.sum() == pytest.approx(tree_cost(graph))


@pytest.mark.usefixtures("_either_mode")
@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("kind", GRAPHS)
def test_a_flow_is_worth_its_least_cut(kind, unit):
    graph = drawn(kind, 1, unit, links=24)
    for number, (*_, data) in enumerate(graph.edges(data=True)):
        data["owner"] = [None, "a", "b", "c", "d"][number % 5]
    sides = [{0, *others} for size in range(5) for others in combinations(range(1, 5), size)]

    def least_cut(members):
        links = [(a, b, d) for a, b, d in graph.edges(data=True) if d["owner"] in {None, *members}]
        links += [] if graph.is_directed() else [(b, a, d) for a, b, d in links]
        return min(sum(d["weight"] for a, b, d in links if a in s and b not in s) for s in sides)

    game = Flow(graph, 0, 5, capacity="weight")
    assert game(game.players) > game([])
    assert_worths(game, least_cut)


def test_a_flow_is_rerouted_when_the_shortest_path_blocks_two_others():
    graph = nx.DiGraph()
    for path in ("sabt", "acdt", "sefb"):
        nx.add_path(graph, path)
    assert Flow(graph, "s", "t")(graph.edges) == 2


def test_links_without_owners_are_the_players():
    game = Flow(nx.MultiDiGraph([("s", "m"), ("m", "t"), ("m", "t")]), "s", "t")
    sixths = {("s", "m", 0): 4, ("m", "t", 0): 1, ("m", "t", 1): 1}
    assert {link: 6 * x for link, x in cg.shapley(game, fractions=True).items()} == sixths


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", UNDIRECTED)
def test_connectivity_is_that_of_networkx(kind, seed):
    graph = drawn(kind, seed, links=9)
    graph.add_nodes_from(["alone", "apart"])
    assert_worths(Connectivity(graph), lambda s: len(s) > 1 and nx.is_connected(graph.subgraph(s)))
    ends = {1, 2, 4}
    assert_worths(
        Connectivity(graph, ends),
        lambda members: ends <= nx.node_connected_component(graph.subgraph(members | ends), 1),
    )


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("kind", GRAPHS)
def test_an_induced_subgraph_is_worth_its_links(kind, unit):
    graph = drawn(kind, 2, unit, least=-3)
    game = InducedSubgraph(graph)
    assert_worths(game, lambda s: sum(w for *_, w in graph.subgraph(s).edges(data="weight")))
    assert_closed_forms(game)


@pytest.mark.parametrize(("kind", "sign"), [("profit", 1), ("cost", -1)])
def test_the_induced_nucleolus_is_in_closed_form_unless_a_link_does_harm(kind, sign):
    graph = drawn(nx.Graph, 3, sign, least=1)
    for method in ("closed form", "exact"):
        game = InducedSubgraph(graph, kind=kind)
        shares = cg.nucleolus(game, fractions=True)
        plain = cg.Game.from_batch(game.players, game.evaluate, kind=kind)
        assert (shares.method, dict(shares)) == (method, dict(cg.nucleolus(plain, fractions=True)))
        graph.add_edge(0, "newcomer", weight=-sign)


@pytest.mark.usefixtures("_either_mode")
@pytest.mark.parametrize("threshold", [1, 2, 9, {node: 1 + node % 3 for node in range(7)}])
@pytest.mark.parametrize(
    ("cutoff", "unit"), [(None, 1), (3, 1), (0, 1), (5, Fraction(1, 3)), (4, 2**70)]
)
@pytest.mark.parametrize("kind", GRAPHS)
def test_centrality_counts_the_nodes_within_reach(kind, cutoff, unit, threshold):
    graph = drawn(kind, 4, unit)
    graph.add_node(6)
    cutoff = cutoff and cutoff * unit
    within = nx.single_source_dijkstra_path_length
    reach = {a: graph[a] if cutoff is None else within(graph, a, cutoff) for a in graph}
    needed = threshold if isinstance(threshold, dict) else dict.fromkeys(graph, threshold)
    game = Centrality(graph, threshold=threshold, cutoff=cutoff)
    assert_worths(
        game, lambda s: sum(b in s or sum(b in reach[a] for a in s) >= needed[b] for b in graph)
    )
    assert_closed_forms(game)


def test_lengths_of_a_tenth_and_two_tenths_are_within_three_tenths():
    graph = nx.Graph([("a", "b", {"km": 0.1}), ("b", "c", {"km": 0.2})])
    assert Centrality(graph, cutoff=0.3, weight="km")({"a"}) == 3


def test_a_large_graph_follows_the_published_formula():
    graph = nx.gnm_random_graph(5000, 15_000, seed=0)
    expected = [sum(1 / (1 + graph.degree[b]) for b in [a, *graph[a]]) for a in graph]
    np.testing.assert_allclose(cg.shapley(Centrality(graph)).values, expected)
    assert cg.shapley(InducedSubgraph(graph)).values.tolist() == [d / 2 for _, d in graph.degree]


def test_graphs_without_links_have_answers():
    graph = nx.empty_graph(3, nx.MultiGraph)
    games = [
        Centrality(graph),
        Centrality(graph, cutoff=2),
        InducedSubgraph(graph),
        Connectivity(graph),
    ]
    assert [cg.shapley(game).values.sum() for game in games] == [3, 3, 0, 0]


def test_a_game_neither_changes_its_graph_nor_follows_it():
    graph = nx.complete_graph(3)
    game = SpanningTree(graph, 0)
    assert nx.utils.graphs_equal(graph, nx.complete_graph(3))
    graph.clear()
    assert game({1, 2}) == 2


def line(*data, kind=nx.Graph):
    return kind([(node, node + 1, attributes) for node, attributes in enumerate(data)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Centrality([(0, 1)]), "expected a networkx graph"),
        (lambda: Centrality(nx.Graph()), "no nodes"),
        (lambda: Centrality(line({}), threshold=0), "from 1 up"),
        (lambda: Centrality(line({}), threshold={0: 1}), "only one has 1"),
        (lambda: Centrality(line({}), cutoff=-1), "cutoff cannot be negative"),
        (lambda: Centrality(line({"km": 1}), weight="km"), "pass both"),
        (lambda: InducedSubgraph(line({"weight": 1}, {})), r"link \(1, 2\) is missing"),
        (lambda: InducedSubgraph(line({"cost": 1})), "it has 'cost'"),
        (lambda: InducedSubgraph(line({}), weight="cost"), "give every link 'cost'"),
        (
            lambda: InducedSubgraph(line({"weight": np.nan})),
            r"^the weight of the link \(0, 1\) is nan",
        ),
        (lambda: SpanningTree(line({"weight": -1}), 0), "cannot be negative"),
        (lambda: SpanningTree(line({}, kind=nx.DiGraph), 0), "undirected"),
        (lambda: SpanningTree(line({}, {}), 0), "no link joins 2 .* through_others=True"),
        (lambda: SpanningTree(nx.empty_graph(2), 0, through_others=True), "no path joins 1"),
        (lambda: SpanningTree(nx.path_graph(24), 0, through_others=True), "22 players"),
        (lambda: SpanningTree(line({}), "well"), "no node 'well'"),
        (lambda: Connectivity(line({}, kind=nx.DiGraph)), "undirected"),
        (lambda: Connectivity(line({}, {}), [0]), "two or more"),
        (lambda: Flow(line({}), 0, 0), "must differ"),
        (lambda: Flow(line({"owner": "a"}, {}), 0, 2, capacity=None), "has no 'owner'"),
        (lambda: Flow(line({"owner": np.nan}), 0, 1, capacity=None), "one owner or None"),
        (lambda: Flow(line({"weight": 2}), 0, 1), "capacity of the link .* is missing"),
    ],
)
def test_a_graph_that_cannot_be_used_gets_a_clear_error(make, message):
    with pytest.raises(cg.InputError, match=message):
        make()


def test_too_many_pairs_within_the_cutoff_are_refused(monkeypatch):
    monkeypatch.setattr("coopgame.games.reach.MOST_PAIRS", 20)
    with pytest.raises(cg.TooLarge, match="lower it"):
        Centrality(nx.path_graph(10), cutoff=5)


def test_a_graph_far_past_the_limit_is_refused_after_a_few_searches(monkeypatch):
    searched, search = [], reach._search

    def counted(starts, *arguments):
        searched.extend(starts)
        search(starts, *arguments)

    monkeypatch.setattr(reach, "_search", counted)
    with pytest.raises(cg.TooLarge, match="lower it"):
        Centrality(nx.star_graph(20_000), cutoff=2)
    assert 0 < len(searched) <= 16


def test_a_hub_in_the_sample_does_not_get_a_graph_at_the_limit_refused(monkeypatch):
    hub = int(np.random.default_rng(0).integers(500))  # the first node drawn
    graph = nx.path_graph(500, nx.DiGraph)
    graph.add_edges_from((hub, node) for node in range(500) if node != hub)
    pairs = sum(len(near) - 1 for _, near in nx.all_pairs_shortest_path_length(graph, 2))
    monkeypatch.setattr(reach, "MOST_PAIRS", pairs)
    assert cg.shapley(Centrality(graph, cutoff=2)).values.sum() == pytest.approx(500)
    monkeypatch.setattr(reach, "MOST_PAIRS", pairs - 1)
    with pytest.raises(cg.TooLarge):
        Centrality(graph, cutoff=2)


class Thin(nx.Graph):
    """All links share their data, as in networkx's own example of a subclass."""

    def edge_attr_dict_factory(self, shared={}):  # noqa: B006
        return shared


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [*GRAPHS, Thin])
def test_named_nodes_are_linked_as_networkx_lists_them(kind, seed):
    graph = nx.relabel_nodes(drawn(kind, seed), "node {}".format)
    views = graph.subgraph(list(graph)[1:]), graph.to_undirected(as_view=True)
    for shown in (graph, nx.create_empty_copy(graph), *views):
        links = [(a, b) for a, b, _ in Centrality(shown).network.links()]
        assert links == list(shown.edges())
