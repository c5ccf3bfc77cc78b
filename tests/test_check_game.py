import numpy as np
import pytest

import coopgame as cg

# Checked against all orderings, against enumeration, and against sampling.
each_size = pytest.mark.parametrize("count", [1, 4, 9, 20])


class Squared(cg.Game):
    """v(S) = 3 + (Σw)², with all three hooks right. Player i gets wᵢ times the total weight."""

    def __init__(self, count):
        super().__init__(count)
        self.weights = np.arange(1.0, count + 1)

    def evaluate(self, coalitions):
        return 3 + (coalitions @ self.weights) ** 2

    def block_worths(self, fixed):
        free = len(self.weights) - len(fixed)
        totals = np.array([fixed @ self.weights[free:]])
        for weight in self.weights[:free]:
            totals = np.concatenate([totals, totals + weight])
        return 3 + totals**2

    def ordering_estimates(self, orderings, request):
        if request == cg.requests.BySize():
            return None
        gains = np.diff(self.weights[orderings].cumsum(axis=1) ** 2, axis=1, prepend=0)
        return np.take_along_axis(gains, orderings.argsort(axis=1), axis=1)

    def closed_form(self, request):
        return self.weights * self.weights.sum() if request == cg.requests.Shapley() else None


def spoiled(count, hook, spoil):
    def wrong(self, *arguments):
        answer = getattr(Squared, hook)(self, *arguments)
        return None if answer is None else spoil(answer)

    return type("Spoiled", (Squared,), {hook: wrong})(count)


@each_size
def test_right_hooks_pass(count):
    assert cg.check_game(Squared(count)) is None


FAULTS = {
    "reversed": lambda answer: answer[..., ::-1],
    "slightly large": lambda answer: answer * 1.0001,
    "one short": lambda answer: answer[..., 1:],
    "nan": lambda answer: answer * np.nan,
}


@pytest.mark.parametrize("count", [4, 9, 20])
@pytest.mark.parametrize("hook", ["block_worths", "ordering_estimates", "closed_form"])
@pytest.mark.parametrize("spoil", FAULTS.values(), ids=FAULTS)
def test_a_wrong_hook_is_named(count, hook, spoil):
    with pytest.raises(cg.InputError, match=f"^{hook} "):
        cg.check_game(spoiled(count, hook, spoil))


def test_a_block_that_ignores_the_fixed_players_is_caught():
    class Forgetful(Squared):
        def block_worths(self, fixed):
            return super().block_worths(np.zeros_like(fixed))

    with pytest.raises(cg.InputError, match="block_worths"):
        cg.check_game(Forgetful(9))


def test_estimates_that_add_up_only_on_average_are_caught():
    def wobble(estimates):
        return estimates + (-1) ** np.arange(len(estimates))[:, None]

    with pytest.raises(cg.InputError, match=r"ordering_estimates .* sum to"):
        cg.check_game(spoiled(4, "ordering_estimates", wobble))


@pytest.mark.parametrize("seed", range(5))
def test_rarely_pivotal_players_raise_no_false_alarm(seed):
    weights = np.array([7] * 5 + [1] * 9)

    class Council(cg.Game):
        def evaluate(self, coalitions):
            return coalitions @ weights >= 39

        def ordering_estimates(self, orderings, request):
            if request == cg.requests.BySize():
                return None
            gains = np.diff(weights[orderings].cumsum(axis=1) // 39, axis=1, prepend=0)
            return np.take_along_axis(gains, orderings.argsort(axis=1), axis=1)

    assert cg.check_game(Council(14), rng=seed) is None


@pytest.mark.parametrize(
    "noise",
    [
        lambda rows, rng: 1e-6 * rng.random(len(rows)),
        lambda rows, rng: np.arange(len(rows)),
        lambda rows, rng: rows.mean(),
    ],
    ids=["random", "position in the batch", "rest of the batch"],
)
def test_worths_that_do_not_repeat_are_caught(noise):
    rng = np.random.default_rng(0)
    game = cg.Game.from_batch(5, lambda rows: rows.sum(axis=1) + noise(rows, rng))
    with pytest.raises(cg.InputError, match="do not repeat"):
        cg.check_game(game)


@pytest.mark.parametrize("count", [4, 9, 20])
@pytest.mark.parametrize("hook", ["ordering_estimates", "closed_form"])
@pytest.mark.parametrize(
    ("kind", "name"), [(cg.requests.BySize, "by size"), (cg.requests.Restricted, "precedence")]
)
def test_a_hook_that_answers_another_request_with_the_shapley_value_is_caught(
    count, hook, kind, name
):
    def heedless(self, *arguments):
        if not isinstance(arguments[-1], kind):
            return None
        values = self.weights * self.weights.sum()
        return values if hook == "closed_form" else np.tile(values, (len(arguments[0]), 1))

    with pytest.raises(cg.InputError, match=f"^{hook} .*{name}"):
        cg.check_game(type("Heedless", (Squared,), {hook: heedless})(count))


@each_size
def test_estimates_by_size_are_checked(count):
    class EveryPosition(Squared):
        def ordering_estimates(self, orderings, request):
            if request != cg.requests.BySize():
                return None
            others = [[self.weights[o[o != i]] for i in range(count)] for o in orderings]
            ahead = np.pad(np.cumsum(others, axis=2), [(0, 0), (0, 0), (1, 0)])
            return self.factor * self.weights[:, None] * (self.weights[:, None] + 2 * ahead)

    EveryPosition.factor = 1
    assert cg.check_game(EveryPosition(count)) is None
    EveryPosition.factor = 1.5
    with pytest.raises(cg.InputError, match="by size"):
        cg.check_game(EveryPosition(count))


def test_worths_are_checked_in_a_game_of_any_size():
    cg.check_game(cg.Game.from_batch(200_000, lambda rows: rows.sum(axis=1)))
    with pytest.raises(cg.InputError, match="do not repeat"):
        cg.check_game(cg.Game.from_batch(200_000, lambda rows: np.arange(len(rows))))
