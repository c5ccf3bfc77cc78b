"""Path-dependent values, in which a row goes both ways at a question about an unknown feature.

On the way to a leaf, let sⱼ be 1 if the row agrees with every answer about player j, and zⱼ the
part of the cover that those answers keep. With fⱼ(t) = zⱼ + t (sⱼ − zⱼ) and gⱼ = (sⱼ − zⱼ) / fⱼ,
the leaf gives player i its value times ∫₀¹ gᵢ Π fⱼ dt, and a pair ∫₀¹ gᵢ gₖ Π fⱼ dt. These are
polynomials, which Gauss–Legendre quadrature integrates exactly and stably at any depth. Each edge
changes one g, and is paid that change times the sum over the leaves below it.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from coopgame.jit import loop
from coopgame.plugins.prediction.trees.grove import Grove

# Rows go down a tree together in runs of this many, which stay in the fastest cache.
RUN = 128
# This many outputs share a walk.
OUTPUTS = 16


def add_by_cover(
    grove: Grove, players: np.ndarray, answers: np.ndarray, totals: np.ndarray
) -> None:
    """Add values to totals (outputs, players, 1, rows), or pairs' to (..., players, players, rows).

    Each pair's index is split between its two places. `players` has each question's.
    """
    points, weights = _quadrature(-(-min(grove.depth, totals.shape[1]) // 2))
    roots = grove.roots[grove.depths > 0]
    for first in range(0, len(totals), OUTPUTS):
        outputs = slice(first, first + OUTPUTS)
        nodes = grove.asks, grove.children, grove.shares, grove.values[outputs]
        _walk(*nodes, players, answers, points, weights, grove.depth, roots, totals[outputs])


@cache
def _quadrature(count: int) -> tuple[np.ndarray, np.ndarray]:
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


def _by_state(agrees: float, agreed: float, still: float, newly_not: float, never: float) -> float:
    """The choice for a row that still agrees about a player, has just ceased to, or had already."""
    return still if agrees else newly_not if agreed else never


def _gain(kept: float, t: float) -> float:
    """g(t) for a row that agrees. For one that does not, it is −1 / (1 − t)."""
    return (1 - kept) / (kept + t * (1 - kept))


@loop(steps=lambda *a: 4 * a[3].size * a[5].shape[1] * len(a[6]), helpers=[_by_state, _gain])
def _walk(
    asks: np.ndarray,
    children: np.ndarray,
    shares: np.ndarray,
    values: np.ndarray,
    players: np.ndarray,
    answers: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    depth: int,
    roots: np.ndarray,
    totals: np.ndarray,
) -> None:
    # Everything is by level: of the path's nodes, and of the edges into them. The root's s and z
    # are 1, and stand for a player who has not been asked about.
    levels, width, for_pairs = depth + 1, min(RUN, answers.shape[1]), totals.shape[2] > 1
    nodes, visited = np.zeros(levels, np.intp), np.zeros(levels, np.intp)
    owners, earlier = np.full(levels, -1), np.zeros(levels, np.intp)
    is_latest, kept, agrees = np.ones(levels, np.bool_), np.ones(levels), np.ones((levels, width))
    products, changes = np.ones((levels, len(points), width)), np.empty(width)
    # Sums over the leaves below. Most leaves of a classifier's tree are 0 for most of its classes.
    sums = np.empty((levels, len(values), len(points), width))
    has_sum = np.zeros((levels, len(values)), np.bool_)
    for walk in range(len(roots) * -(-answers.shape[1] // width)):
        start, nodes[0] = walk // len(roots) * width, roots[walk % len(roots)]
        count, level, visited[0] = min(width, answers.shape[1] - start), 0, 0
        has_sum[0] = False
        while level or visited[0] < 2:
            node = nodes[level]
            if asks[node] >= 0 and visited[level] < 2:  # down an edge
                answer = visited[level]
                visited[level] += 1
                player, before = players[asks[node]], level
                while before and owners[before] != player:
                    before -= 1
                level += 1
                nodes[level], visited[level] = children[node, answer], 0
                owners[level], earlier[level] = player, before
                is_latest[level], is_latest[before] = True, False
                share, was_kept = shares[node, answer], kept[before]
                kept[level] = was_kept * share
                now, then, given = agrees[level], agrees[before], answers[asks[node], start:]
                for row in range(count):
                    now[row] = then[row] if given[row] == answer else 0.0
                is_leaf = asks[nodes[level]] < 0
                for output in range(len(values)):
                    has_sum[level, output] = is_leaf and values[output, nodes[level]] != 0
                for place in range(len(points)):
                    t, former = points[place], was_kept + points[place] * (1 - was_kept)
                    newly_not = kept[level] * (1 - t) / former
                    still = newly_not + t / former
                    above, below = products[level - 1, place], products[level, place]
                    for row in range(count):
                        factor = _by_state(now[row], then[row], still, newly_not, share)
                        below[row] = above[row] * factor
                continue

            player, before = owners[level], earlier[level]  # back up the edge
            now, then, is_leaf = agrees[level], agrees[before], asks[node] < 0
            for output in range(len(values)):
                if not has_sum[level, output]:
                    continue
                is_first, has_sum[level - 1, output] = not has_sum[level - 1, output], True
                paid = totals[output, player, 0, start:]
                for place in range(len(points)):
                    t, above = points[place], sums[level - 1, output, place]
                    own = products[level, place] if is_leaf else sums[level, output, place]
                    worth = values[output, node] * weights[place] if is_leaf else 1.0
                    for row in range(count):
                        above[row] = own[row] * worth + (0.0 if is_first else above[row])
                    former = _gain(kept[before], t)
                    still = worth * (_gain(kept[level], t) - former)
                    newly_not = worth * (-1 / (1 - t) - former)
                    if not for_pairs:
                        for row in range(count):
                            change = _by_state(now[row], then[row], still, newly_not, 0.0)
                            paid[row] += own[row] * change
                        continue
                    for row in range(count):
                        changes[row] = own[row] * _by_state(
                            now[row], then[row], still, newly_not, 0.0
                        )
                    for other in range(1, level):
                        if is_latest[other]:
                            theirs, shared = (
                                agrees[other],
                                totals[output, player, owners[other], start:],
                            )
                            if_so, if_not = _gain(kept[other], t), -1 / (1 - t)
                            for row in range(count):
                                shared[row] += changes[row] * (if_so if theirs[row] else if_not)
            is_latest[before] = True
            level -= 1
