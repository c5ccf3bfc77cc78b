"""Untidy data, on which other libraries go wrong."""

import numpy as np
import pandas as pd
import pytest

import coopgame as cg
from coopgame.plugins.classification import importance
from tests.classification.oracle import FAMILIES, refitted, sample

FRAME = sample("logit")[[*"abcy"]]


def values(*source, **options):
    return [*importance(*source, **options).table.shapley]


def expected(frame, players="abc"):
    return pytest.approx(refitted("logit", frame, [*players]), abs=1e-8)


def test_negative_predictors_and_yes_or_no_labels_work_and_are_left_as_they_were():
    frame = (FRAME - 100).assign(y=np.where(FRAME.y, "Yes", "No"))
    before = frame.copy()
    assert values(frame, "y") == expected(FRAME)
    pd.testing.assert_frame_equal(frame, before)


def test_awkward_names_work():
    names = {"a": "HS.Grad", "b": "âge [ans]", "c": "cost (net)", "y": "did leave?"}
    table = importance(FRAME.rename(columns=names), "did leave?").table
    assert [*table.shapley[[names[k] for k in "abc"]]] == expected(FRAME)


@pytest.mark.parametrize(
    ("formula", "groups", "players"),
    [
        ("y ~ a", None, ["a"]),
        ("y ~ a * b * c", None, ["a", "b", "a:b", "c", "a:c", "b:c", "a:b:c"]),
        ("y ~ a * b + c", {"g": ["a", "b", "a:b"]}, [["a", "b", "a:b"], "c"]),
    ],
)
def test_one_predictor_and_interactions_work(formula, groups, players):
    assert values(formula, FRAME, groups=groups) == expected(FRAME, players)


def test_a_code_for_dont_know_stops_the_call_until_the_caller_decides():
    frame = FRAME.assign(b=pd.qcut(FRAME.b, 10, labels=False) + 1)
    frame.loc[:2, "b"] = 99
    with pytest.raises(cg.InputError, match="column 'b' has 99"):
        values(frame, "y")
    assert values(frame, "y", missing_codes=[99]) == expected(frame[3:])
    assert values(frame, "y", missing_codes=[]) == expected(frame)


@pytest.mark.parametrize("text", ["#DIV/0!", "kg", "1,5"])
def test_a_stray_word_is_named_with_its_row(text):
    frame = FRAME.assign(b=FRAME.b.astype(object).mask(FRAME.index == 2, text))
    with pytest.raises(cg.InputError, match=f"'b' holds numbers, but '{text}' in data row 3"):
        values(frame, "y")


def test_a_word_for_a_gap_is_a_gap_and_an_identifier_is_no_factor():
    frame = FRAME.assign(b=FRAME.b.astype(object).mask(FRAME.index == 2, "n/a"))
    assert values(frame.assign(who=[f"R{k}" for k in frame.index]), "y") == expected(FRAME.drop(2))


def test_rows_are_never_matched_by_position():
    with pytest.raises(cg.InputError, match="index"):
        values(FRAME[[*"abc"]], FRAME.y.set_axis(FRAME.index + 1))


@pytest.mark.parametrize("model", [*FAMILIES[:-1], "linearized", "discriminant"])
def test_a_saturated_model_says_that_its_fit_means_nothing(model):
    with pytest.warns(cg.CoopGameWarning, match="says nothing"):
        result = importance(FRAME[:4].assign(y=[0, 1, 1, 0]), "y", model=model)
    assert result.total == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("statistic", ["mcfadden", "cox_snell", "nagelkerke", "estrella"])
def test_the_null_model_is_weighted_too(statistic):
    weights = 1 + 4 * FRAME.y
    repeated = values(FRAME.loc[FRAME.index.repeat(weights)], "y", statistic=statistic)
    for scale in 1, 1e-3:
        found = values(FRAME, "y", statistic=statistic, weights=scale * weights)
        assert found == pytest.approx(repeated, abs=1e-8)


@pytest.mark.parametrize("statistic", ["pillai", "wilks", "hotelling_lawley"])
def test_a_discriminant_game_ignores_units_and_shares_a_duplicate_equally(statistic):
    frame = sample("multinomial")[[*"abcy"]]
    options = {"model": "discriminant", "statistic": statistic}
    plain = values(frame, "y", **options)
    changed = frame.assign(a=frame.a * 1e16, b=frame.b + 1e9)
    assert values(changed, "y", **options) == pytest.approx(plain, abs=1e-7)
    with pytest.warns(cg.CoopGameWarning, match="'a' and 'twin'"):
        found = values(frame.assign(twin=frame.a), "y", **options)
    assert (found[0], sum(found)) == pytest.approx((found[3], sum(plain)))


@pytest.mark.parametrize("model", ["logit", "probit", "multinomial", "ordinal", "poisson"])
def test_class_weights_beyond_rounding_are_named_as_the_cause(model):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(100, 2)), rng.integers(2 if "it" in model else 3, size=100)
    with pytest.raises(cg.InputError, match=r"weights are too uneven .*e-1\d of the total"):
        importance(x, y, model=model, weights=np.where(y == 1, 1e14, 1))


@pytest.mark.parametrize("heavy", [0, 1])
def test_class_weights_just_short_of_that_give_the_slope_of_the_rare_event_limit(heavy):
    """It tilts the heavy class until its mean is that of the light one (Owen 2007)."""
    from scipy.optimize import brentq

    y = np.arange(200) % 2
    x = np.random.default_rng(0).normal(size=200) + y / 2
    common, centre = x[y == heavy], x[y != heavy].mean()
    tilt = brentq(lambda slope: (common - centre) @ np.exp(slope * common), -5, 5)
    table = importance(x[:, None], y, weights=np.where(y == heavy, 9e8, 1)).table
    assert table.coefficient.item() == pytest.approx(-tilt if heavy else tilt, rel=1e-6)
