"""Producers who pool their resources."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from coopgame.errors import CoopGameError, InputError
from coopgame.game import Game
from coopgame.games.amounts import by_label, labelled, narrowed, ratios, whole_numbers


class LinearProduction(Game):
    """v(S) = max prices · x over outputs x ≥ 0 that need no more resources than S owns.

    Worths are fractions, unless some input is a float, which is faster.

    Args:
        resources: For each player, a row with how much it owns of each resource.
        needs: For each product, a row with how much of each resource one unit needs. The columns
            of two data frames are matched by name.
        prices: The price of each product. Names are matched with those in `needs`.

    References:
        Owen (1975), On the core of linear production games.

    Examples:
        >>> owned = {"mill": (9, 0), "dairy": (0, 4)}  # flour and butter
        >>> needs = {"bread": (2, 0), "cake": (1, 2)}
        >>> bakery = LinearProduction(owned, needs, prices={"bread": 1, "cake": 5})
        >>> bakery({"mill"}), bakery({"mill", "dairy"})
        (Fraction(9, 2), Fraction(27, 2))
    """

    def __init__(self, resources: Any, needs: Any, prices: Any) -> None:
        players, self.resources = labelled(resources, "resources", axes=(2,))
        super().__init__(players)
        if hasattr(resources, "columns") and hasattr(needs, "columns"):
            by_label(needs, tuple(resources.columns), "the resources and the needs")
            needs = needs[resources.columns]
        products, self.needs = labelled(needs, "needs", axes=(2,))
        if hasattr(needs, "items"):
            prices = by_label(prices, products, "the needs and the prices")
        _, self.prices = labelled(prices, "price")
        if self.needs.shape != (shape := (len(self.prices), self.resources.shape[1])):
            raise InputError(
                f"{shape[0]} prices and {shape[1]} resources call for needs of shape {shape}, "
                f"not {self.needs.shape}"
            )
        is_free = ~(self.needs > 0).any(axis=1)
        if len(free := np.flatnonzero(is_free & (self.prices > 0))):
            raise InputError(f"{products[free[0]]!r} needs no resource, so profits are unbounded")

        parts = self.resources, self.needs, self.prices
        self._is_exact = all(part.dtype.kind != "f" for part in parts)
        scaled = _in_integers(*parts) if self._is_exact else _near_one(*parts)
        self._owned, self._needs, self._prices, self._unit = scaled

    def evaluate(self, coalitions: np.ndarray) -> np.ndarray:
        bundles = np.asarray(coalitions, dtype=bool) @ self._owned
        program = self._needs, self._prices
        solve = partial(_exact_plan, *program) if self._is_exact else _float_planner(*program)
        worths = np.zeros(len(bundles), dtype=object if self._is_exact else float)
        # A plan is optimal wherever it is feasible, and few plans serve all coalitions. Each is
        # tried on more of those waiting if the last one served many.
        waiting, reach = np.arange(len(bundles)), len(bundles)
        while len(waiting):
            plan, tried = solve(bundles[waiting[0]]), waiting[:reach]
            serves = self._is_feasible(plan, bundles[tried])
            serves[0] = True
            worths[tried[serves]] = self._worths(plan, bundles[tried[serves]])
            waiting = np.concatenate([tried[~serves], waiting[reach:]])
            reach = 256 + 64 * int(serves.sum())
        return worths

    def _is_feasible(self, plan: _Plan, bundles: np.ndarray) -> np.ndarray:
        if self._is_exact:
            return _exact_product(bundles, plan.levels.T).min(axis=1) >= 0
        with_rounding = plan.levels + 1e-13 * abs(plan.levels)
        return (bundles @ with_rounding.T).min(axis=1) >= 0

    def _worths(self, plan: _Plan, bundles: np.ndarray) -> np.ndarray:
        if self._is_exact:
            unit = self._unit / plan.denominator
            return ratios(_exact_product(bundles, plan.rents * unit.numerator), unit.denominator)
        factor, exponent = self._unit
        with np.errstate(over="ignore"):
            worths = np.ldexp(bundles @ plan.rents * factor, exponent)
        if np.isinf(worths).any():
            raise InputError(
                "the profits overflow a float; give the prices in larger units, or all inputs as "
                "integers or fractions"
            )
        return worths


class _Plan(NamedTuple):
    """An optimal basis. Times a bundle, `levels` gives outputs and leftovers, `rents` the worth."""

    levels: np.ndarray
    rents: np.ndarray
    denominator: int = 1


# Each restates the resources, needs and prices, and gives the unit of the worths that result.


def _in_integers(owned: np.ndarray, needs: np.ndarray, prices: np.ndarray) -> tuple[Any, ...]:
    (owned, per_owned), (needs, per_need), (prices, per_price) = map(
        whole_numbers, (owned, needs, prices)
    )
    return narrowed(owned), needs, prices, Fraction(per_need, per_owned * per_price)


def _near_one(owned: np.ndarray, needs: np.ndarray, prices: np.ndarray) -> tuple[Any, ...]:
    """The solver's tolerances are absolute, so every unit is what the grand coalition can reach.

    Powers of two are kept apart, also in the unit, so that only a worth itself can overflow.
    """
    owned, needs, prices = (part.astype(float) for part in (owned, needs, prices))
    owned, resource_powers = _below_one(owned, 0, axis=0)
    totals = owned.sum(axis=0)
    prices[(needs[:, totals == 0] > 0).any(axis=1)] = 0  # nobody can make these
    totals[totals == 0] = 1
    needs, product_powers = _below_one(needs, -resource_powers, axis=1)
    needs /= totals
    bottlenecks = np.where(needs.any(axis=1), needs.max(axis=1), 1)
    prices, power = _below_one(prices, -product_powers.ravel(), axis=0)
    prices /= bottlenecks
    unit = prices.max() or 1.0
    return owned / totals, needs / bottlenecks[:, None], prices / unit, (unit, power.item())


def _below_one(amounts: np.ndarray, powers: Any, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """amounts × 2^powers, as numbers whose largest along an axis is near 1, and their powers."""
    fractions, exponents = np.frexp(amounts)
    exponents += powers
    largest = exponents.max(axis, keepdims=True, where=amounts > 0, initial=exponents.min())
    return np.ldexp(fractions, exponents - largest), largest


def _exact_product(bundles: np.ndarray, integers: np.ndarray) -> np.ndarray:
    if (int(bundles.max()) + 1) * (abs(integers).sum() + 1) < 2**63:
        return bundles.astype(np.int64) @ integers.astype(np.int64)
    return bundles.astype(object) @ integers


def _exact_plan(needs: np.ndarray, prices: np.ndarray, bundle: np.ndarray) -> _Plan:
    """The simplex method in integers over one denominator, with Bland's rule against cycling."""
    products, resources = needs.shape
    tableau = np.zeros((resources + 1, products + resources + 1), dtype=object)
    tableau[:-1] = np.column_stack([needs.T, np.eye(resources, dtype=int), bundle])
    tableau[-1, :products] = -prices
    basis, denominator = list(range(products, products + resources)), 1
    while len(profitable := np.flatnonzero(tableau[-1] < 0)):
        column = tableau[:, profitable[0]]
        limiting = np.flatnonzero(column[:-1] > 0)
        *_, row = min((Fraction(tableau[r, -1], column[r]), basis[r], r) for r in limiting)
        pivot_row = tableau[row]
        tableau = (tableau * column[row] - np.outer(column, pivot_row)) // denominator
        tableau[row], basis[row], denominator = pivot_row, profitable[0], column[row]
    return _Plan(tableau[:-1, products:-1], tableau[-1, products:-1], denominator)


def _float_planner(needs: np.ndarray, prices: np.ndarray) -> Callable[[np.ndarray], _Plan]:
    """One HiGHS model, which starts each bundle from the basis of the last."""
    import highspy

    resources = needs.shape[1]
    columns = np.hstack([needs.T, np.eye(resources)])  # of outputs and of leftovers
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("presolve", "off")
    model.setOptionValue("small_matrix_value", 1e-12)
    for side in ("primal", "dual"):
        model.setOptionValue(f"{side}_feasibility_tolerance", 1e-10)
    # The dual: the least rent for a bundle at which no product makes a profit.
    every = np.arange(resources, dtype=np.int32)
    model.addVars(resources, np.zeros(resources), np.full(resources, np.inf))
    for need, price in zip(needs, prices, strict=True):
        model.addRow(price, np.inf, resources, every, need)

    def solve(bundle: np.ndarray) -> _Plan:
        model.changeColsCost(resources, every, bundle / (bundle.max() or 1))
        model.run()
        if (status := model.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
            raise CoopGameError(f"HiGHS ended with {status.name}; give the inputs as fractions")
        basis = model.getBasis()
        # What is out of the dual's basis is in the plan's.
        used = [s != highspy.HighsBasisStatus.kBasic for s in basis.row_status + basis.col_status]
        levels = np.linalg.inv(columns[:, used])
        return _Plan(levels, np.array(model.getSolution().col_value))

    return solve
