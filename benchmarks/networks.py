"""Games on networks, beside what a user of networkx would write."""

from functools import partial
from itertools import compress

import networkx as nx
import numpy as np

import coopgame as cg
from benchmarks.harness import best_time, check_same, faster


def degree_formula(graph):
    share = {node: 1 / (1 + degree) for node, degree in graph.degree}
    return [share[node] + sum(map(share.get, others)) for node, others in graph.adjacency()]


def cutoff_formula(graph, cutoff):
    values = dict.fromkeys(graph, 0.0)
    for _, within in nx.all_pairs_shortest_path_length(graph, cutoff):
        share = 1 / len(within)
        for node in within:
            values[node] += share
    return list(values.values())


def centrality(graph, **options):
    return cg.shapley(cg.games.Centrality(graph, **options)).values


def bench_network_centrality():
    numbered = nx.gnm_random_graph(100_000, 300_000, seed=0)
    # Each mention of a name is then a string of its own, as in any graph that is read from a file.
    parsed = nx.parse_edgelist(f"user{a} user{b}" for a, b in numbered.edges)
    centrality(nx.path_graph(1000), cutoff=2)  # loads numba
    for work, graph, options, formula in [
        ("100,000 numbered nodes", numbered, {}, degree_formula),
        ("100,000 named nodes", nx.relabel_nodes(numbered, "user {}".format), {}, degree_formula),
        ("100,000 nodes named in an edge list", parsed, {}, degree_formula),
        (
            "100,000 numbered nodes, within two links",
            numbered,
            {"cutoff": 2},
            partial(cutoff_formula, cutoff=2),
        ),
    ]:
        ours, values = best_time(partial(centrality, graph, **options), seconds=4)
        theirs, expected = best_time(partial(formula, graph), seconds=4)
        check_same(values, expected)
        yield faster(
            f"Shapley centrality, {work}", "its formula on networkx", ours, theirs, target=2
        )


def bench_network_games():
    rng, graph = np.random.default_rng(0), nx.complete_graph(13)
    for *_, data in graph.edges(data=True):
        data.update(weight=int(rng.integers(1, 100)), owner=int(rng.integers(10)))
    links = list(graph.edges(data=True))
    sparse = nx.connected_watts_strogatz_graph(14, 4, 0.3, seed=0)

    def tree(members):
        return nx.minimum_spanning_tree(graph.subgraph(members | {0})).size("weight")

    def flow(members):
        own = nx.empty_graph([0, 1])
        own.add_edges_from(compress(links, (data["owner"] in members for *_, data in links)))
        return nx.maximum_flow_value(own, 0, 1, "weight", nx.flow.edmonds_karp)

    def is_connected(members):
        return len(members) > 1 and nx.is_connected(sparse.subgraph(members))

    for name, make, worth in [
        ("spanning tree", partial(cg.games.SpanningTree, graph, 0), tree),
        ("flow", partial(cg.games.Flow, graph, 0, 1, capacity="weight"), flow),
        ("connectivity", partial(cg.games.Connectivity, sparse), is_connected),
    ]:
        players = cg.shapley(make()).players  # loads numba
        ours, shares = best_time(lambda make=make: cg.shapley(make()))
        theirs, expected = best_time(partial(cg.shapley, cg.Game.from_function(players, worth)))
        check_same(shares.values, expected.values)
        work = f"Shapley value of a {name} game, {len(players)} players"
        yield faster(work, "networkx on each coalition", ours, theirs, target=2)
