"""Granger–Koyck models, against the truth of simulations, statsmodels and a search by hand."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import coopgame as cg
from coopgame.plugins.regression import granger_koyck, shapley_regression
from tests.regression.oracle import refitted_shapley


def carried(series, rate):
    """sₜ = xₜ + rate·sₜ₋₁."""
    totals = np.array(series, dtype=float)
    for t in range(1, len(totals)):
        totals[t] += rate * totals[t - 1]
    return totals


def stock(series, rate):
    return np.append(0, carried(series - series.mean(), rate)[:-1])


def autocorrelation(series):
    centred = series - series.mean()
    return centred[1:] @ centred[:-1] / (centred @ centred)


def simulated(rows=200, seed=0, theta=0.8):
    """y follows `cause` with α = 0.3 and λ = 0.6; `twin` is correlated 0.8 with it."""
    cause, other, noise = np.random.default_rng(seed).normal(size=(3, rows))
    y = carried(theta * stock(cause, 0.6) + noise, 0.3)
    return pd.DataFrame({"cause": cause, "twin": 0.8 * cause + 0.6 * other, "y": y})


def by_hand(frame, rates, burn_in):
    stocks = {name: stock(frame[name], rate) for name, rate in rates.items()}
    return frame.assign(**stocks, past=frame.y.shift(), earlier=frame.y.shift(2))[burn_in:]


def test_the_truth_is_recovered_and_a_twin_has_a_share_but_no_last_gain():
    result = granger_koyck("y ~ .", simulated(5000), bootstrap=199, rng=0)
    cause, twin = result.table.loc["cause"], result.table.loc["twin"]
    assert result.own_lags.tolist() == pytest.approx([0.3], abs=0.03)
    assert [cause.decay, cause.ols] == pytest.approx([0.6, 0.8], abs=0.04)
    assert cause.long_run == pytest.approx(0.8 / 0.4 / 0.7, rel=0.05)
    assert cause.shapley > 2 * twin.shapley > 0.1
    assert twin["last"] < 0.001
    assert cause.p_value == 1 / 200
    assert twin.p_value > 0.05
    assert "no sign of causality" in repr(result)


def test_no_decay_gives_the_granger_f_of_statsmodels():
    from statsmodels.tsa.stattools import grangercausalitytests

    frame = simulated(theta=0.12)
    expected, p_value, *_ = grangercausalitytests(frame[["y", "cause"]], [1])[1][0]["ssr_ftest"]
    table = granger_koyck("y ~ cause", frame, decay=0, burn_in=1, bootstrap=4999, rng=0).table
    assert table["f_statistic"].item() == pytest.approx(expected)
    assert table["p_value"].item() == pytest.approx(p_value, abs=0.02)


def test_the_rates_and_f_are_those_of_trying_every_pair():
    frame, grid = simulated(seed=3), np.arange(20) / 20

    def squares(rates):
        rows = by_hand(frame, rates, 20).assign(one=1.0)
        return np.linalg.lstsq(rows[["one", "past", "earlier", *rates]], rows.y)[1].item()

    every = {pair: squares({"cause": pair[0], "twin": pair[1]}) for pair in product(grid, grid)}
    best, without = min(every, key=every.get), min(squares({"twin": rate}) for rate in grid)
    table = granger_koyck("y ~ .", frame, lags=2, burn_in=20, bootstrap=None).table
    assert tuple(table["decay"]) == best
    assert table["f_statistic"]["cause"] == pytest.approx(175 * (without / every[best] - 1))


@pytest.mark.parametrize("apart", [1, 0.01, 1e-4])
def test_many_series_get_the_f_of_a_search_that_refits_every_model(apart):
    common, noise, *own = np.random.default_rng(1).normal(size=(8, 150))
    frame = pd.DataFrame((common + apart * np.array(own)).T, columns=list("abcdef"))
    y, grid = carried(stock(common, 0.6) + noise, 0.3), np.arange(20) / 20
    stocks = {(name, rate): stock(frame[name], rate)[20:] for name in frame for rate in grid}

    def squares(rates):
        columns = [np.ones(130), y[19:-1], *(stocks[pair] for pair in rates.items())]
        return np.linalg.lstsq(np.transpose(columns), y[20:])[1].item()

    def descend(rates):
        before = None
        while rates != before:
            before = rates
            for name in [name for name in rates if name != "c"]:
                rates = min((rates | {name: rate} for rate in grid), key=squares)
        return rates

    start = {name: 0.5 if name == "c" else 0.0 for name in frame}
    order = sorted(frame, key=lambda name: autocorrelation(stocks[name, start[name]]))
    table = granger_koyck(frame, y, decay={"c": 0.5}, burn_in=20, bootstrap=None).table
    for tested in "ac":
        null = descend({name: start[name] for name in order if name != tested})
        full = descend({tested: start[tested]} | null)
        expected = 122 * (squares(null) / squares(full) - 1)
        # The ridge of 10⁻¹¹ shows where series differ by a variance of 10⁻⁸.
        assert table["f_statistic"][tested] == pytest.approx(expected, rel=1e-10 / apart**2 + 1e-8)


def test_a_bootstrap_that_is_too_large_is_refused_with_what_to_lower():
    *series, y = np.random.default_rng(0).normal(size=(101, 400))
    with pytest.raises(cg.TooLarge, match=r"100 series with 999 .* bootstrap= to 40 .* decay="):
        granger_koyck(np.transpose(series), y)
    with pytest.raises(cg.TooLarge, match="bootstrap= to 4,000 "):
        granger_koyck(np.transpose(series), y, decay=0.5, bootstrap=5000)


def test_shares_and_coefficients_are_those_of_the_frozen_stocks():
    import statsmodels.formula.api as smf

    frame = simulated(400)
    result = granger_koyck("y ~ .", frame, decay={"twin": 0.33}, bootstrap=None)
    table, model = result.table, "y ~ cause + twin + past"
    rows = by_hand(frame, table["decay"].to_dict(), 50)
    assert table["decay"]["twin"] == 0.33
    fit = smf.ols(model, rows).fit()
    np.testing.assert_allclose([*table["ols"], *result.own_lags], fit.params[1:])
    assert result.baseline + result.total == pytest.approx(fit.rsquared)
    shares = refitted_shapley(rows, "y", ["cause", "twin"], always=["past"])
    assert table["shapley"].to_dict() == pytest.approx(shares)
    last = fit.rsquared - smf.ols("y ~ twin + past", rows).fit().rsquared
    assert table["last"]["cause"] == pytest.approx(last)
    partialled = rows.apply(lambda c: c - np.polyval(np.polyfit(rows.past, c, 1), rows.past))
    adjusted = shapley_regression("y ~ cause + twin", partialled).params[1:]
    np.testing.assert_allclose(table["adjusted"], adjusted, 1e-6)


def test_the_bootstrap_keeps_the_size_that_the_f_distribution_loses():
    from scipy.stats import f

    nulls = pd.concat(
        granger_koyck("y ~ cause", simulated(150, seed, theta=0), bootstrap=39, rng=seed).table
        for seed in range(1000, 1300)
    )
    assert 0.025 < (nulls["p_value"] <= 0.05).mean() < 0.075
    assert (f.sf(nulls["f_statistic"], 1, 117) <= 0.05).mean() > 0.1


def test_order_and_units_do_not_matter():
    frame = simulated()
    table = granger_koyck("y ~ cause + twin", frame, bootstrap=99, rng=0).table
    moved = frame.assign(cause=frame.cause * 1e9, y=frame.y * 1e9 + 1e12, twin=frame.twin * 1e9)
    other = granger_koyck("y ~ twin + cause", moved, bootstrap=99, rng=0).table
    pd.testing.assert_frame_equal(other.loc[table.index], table)


TIMES = {
    "days": pd.date_range("2020-01-01", periods=201),
    "working days": pd.bdate_range("2020-01-01", periods=201),
    "month ends": pd.date_range("2000-01-31", periods=201, freq="ME"),
    "mid-months": pd.date_range("2000-01-01", periods=201, freq="MS") + pd.Timedelta(days=14),
    "summer time": pd.date_range("2020-01-01", periods=201, tz="Europe/Paris"),
    "quarters": pd.period_range("1960Q1", periods=201, freq="Q"),
    "text": pd.date_range("2000-01-01", periods=201, freq="MS").strftime("%Y-%m"),
    "years": pd.Index(np.arange(1800, 2001)),
    "parts of years": pd.Index((2000 + np.arange(201) / 12).round(3)),
}


@pytest.mark.parametrize("times", TIMES.values(), ids=TIMES)
def test_even_times_pass_and_a_skipped_one_is_refused(times):
    frame, even, uneven = simulated(), times[:200].tolist(), times.delete(70)
    options = {"decay": 0.5, "bootstrap": None}
    expected = granger_koyck("y ~ .", frame, **options).table
    assert granger_koyck("y ~ .", frame.set_axis(even), **options).table.equals(expected)
    assert granger_koyck(frame.assign(t=even), "y", time="t", **options).table.equals(expected)
    with pytest.raises(cg.InputError, match="the index is not evenly spaced") as refusal:
        granger_koyck("y ~ .", frame.set_axis(uneven))
    assert str(times[69]) in str(refusal.value)
    with pytest.raises(cg.InputError, match="'t' is not evenly spaced"):
        granger_koyck(frame.assign(t=uneven).drop(columns="y"), frame.y, time="t")
    taken = granger_koyck("y ~ .", frame.set_axis(uneven), time=range(200), **options)
    assert taken.table.equals(expected)


def test_incomplete_rows_at_the_ends_are_dropped():
    frame = simulated().diff()
    ours, trimmed = (granger_koyck("y ~ .", f, bootstrap=None) for f in (frame, frame[1:]))
    pd.testing.assert_frame_equal(ours.table, trimmed.table)
    assert (len(frame), ours.rows) == (200, 160)
    assert ours.notes[:2] == [
        "Dropped 1 of 200 rows for a missing value.",
        "The burn-in takes the first 39 of 199 complete rows, which leaves 160 to fit.",
    ]
    assert not any("Dropped" in note for note in trimmed.notes)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda f: f.assign(twin=f.twin.mask(f.index == 90)),
            {},
            "gaps in 1 of the rows, first at 90",
        ),
        (lambda f: f.assign(y=f.y.mask(f.index == 90)), {}, "gaps"),
        (lambda f: f.drop(90), {}, "from 89 to 91"),
        (lambda f: f[::-1], {}, "must rise"),
        (lambda f: f.assign(t=f.index // 2), {"time": "t"}, "must rise"),
        (lambda f: f.assign(t="soon"), {"time": "t"}, "must hold numbers"),
        (lambda f: f.assign(twin=2 * f.cause), {}, "'cause' and 'twin' are constant"),
        (lambda f: f.assign(y=1.0), {}, "constant"),
        (lambda f: f.assign(y=carried(f.y, 1.03)), {}, "not stationary"),
        (lambda f: f.head(8), {}, "need at least"),
        (lambda f: f, {"decay": 1}, "below 1"),
        (lambda f: f, {"decay": {"caus": 0.5}}, "did you mean"),
        (lambda f: f, {"lags": 0}, "lags="),
        (lambda f: f, {"lags": 3, "burn_in": 2}, "burn_in="),
    ],
)
def test_series_that_cannot_be_served_are_refused(change, options, message):
    with pytest.raises(cg.InputError, match=message):
        granger_koyck("y ~ cause + twin", change(simulated()), **options)


def test_a_random_walk_gets_a_warning():
    with pytest.warns(cg.CoopGameWarning, match="may not be stationary"):
        granger_koyck("y ~ .", simulated(theta=0).cumsum(), bootstrap=None)
