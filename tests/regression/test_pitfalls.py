"""Data on which other libraries go wrong."""

import numpy as np
import pandas as pd
import pytest

import coopgame as cg
from coopgame.plugins.regression import importance
from tests.regression.oracle import dataset, refitted_shapley, survey

FRAME = survey()[[*"abcy"]]
EXPECTED = refitted_shapley(FRAME, "y", [*"abc"])


def values(frame, **options):
    return importance(frame, "y", **options).table.shapley.to_dict()


def test_values_follow_their_labels():
    assert values(FRAME[[*"cyab"]]) == pytest.approx(EXPECTED, abs=1e-13)


@pytest.mark.parametrize("column", "ay")
@pytest.mark.parametrize(("scale", "shift"), [(1e16, 0), (1e-16, 0), (1, 1e9)])
def test_units_do_not_matter(column, scale, shift):
    frame = FRAME.assign(**{column: FRAME[column] * scale + shift})
    assert values(frame) == pytest.approx(EXPECTED, abs=1e-7 if shift else 1e-13)


def test_a_duplicate_gets_an_equal_share_and_a_warning():
    with pytest.warns(cg.CoopGameWarning, match="'a' and 'twin'"):
        found = values(FRAME.assign(twin=FRAME.a))
    assert found["twin"] == pytest.approx(found["a"], abs=1e-13)
    assert sum(found.values()) == pytest.approx(sum(EXPECTED.values()), abs=1e-13)


@pytest.mark.parametrize("constant", [0.1, "same"])
def test_a_constant_gets_zero_and_a_warning(constant):
    with pytest.warns(cg.CoopGameWarning, match="Constant.*'flat'"):
        assert values(FRAME.assign(flat=constant)) == pytest.approx(
            EXPECTED | {"flat": 0}, abs=1e-13
        )


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(y=0.1), "'y' is constant"),
        (FRAME[:1], "'y' is constant"),
        (FRAME[:0], "no rows"),
        (FRAME.assign(a=np.nan), "no complete rows: 'a' has no values"),
        (FRAME.assign(a=FRAME.a[:60], b=FRAME.b[60:]), "no complete rows"),
        (FRAME.assign(a=FRAME.a[:50]), 'only 50 of 120 rows.*missing="drop"'),
        (FRAME.assign(b=FRAME.b.mask(FRAME.index == 4, np.inf)), "'b' is infinite in data row 5"),
        (FRAME.assign(tags=[[1]] * 120), "'tags' must hold numbers or text"),
    ],
)
def test_unusable_data_are_refused(frame, message):
    with pytest.raises(cg.InputError, match=message):
        importance(frame, "y")


def test_dates_and_comments_are_left_out_unless_they_are_named():
    comments = pd.Series([f"remark {k}" for k in range(30)])
    frame = FRAME.assign(day=pd.date_range("2020", periods=120), comment=comments)
    result = importance(frame, "y")
    pd.testing.assert_frame_equal(result.table, importance(FRAME, "y").table)
    assert "Left out, as they only label the rows: 'day' and 'comment'." in result.notes
    with pytest.raises(cg.InputError, match="'day' holds datetime"):
        importance("y ~ a + day", frame)


@pytest.mark.parametrize("options", [{"L1_wt": 0}, {"L1_wt": 1}, {"L1_wt": 1, "refit": True}])
def test_a_penalised_fit_is_not_taken_for_least_squares(options):
    import statsmodels.formula.api as smf

    with pytest.raises(cg.InputError, match="penalised"):
        importance(smf.ols("y ~ a + b + c", FRAME).fit_regularized(alpha=0.2, **options))


def test_a_coefficient_that_opposes_its_sign_is_pointed_out():
    frame = FRAME.assign(near=FRAME.a + FRAME.c / 5, y=3 * FRAME.a - (FRAME.a + FRAME.c / 5))
    result = importance("y ~ a + near", frame)
    assert result.table.loc["near", ["sign", "coefficient"]].tolist() == pytest.approx([1, -1])
    assert "points the other way for 'near'." in " ".join(repr(result).split())
    assert not importance("y ~ a", frame).notes


@pytest.mark.parametrize("rows", [3, 4])
def test_a_saturated_model_says_that_its_fit_means_nothing(rows):
    with pytest.warns(cg.CoopGameWarning, match="says nothing"):
        found = values(FRAME[:rows])
    assert found == pytest.approx(refitted_shapley(FRAME[:rows], "y", [*"abc"]), abs=1e-10)


def test_raw_powers_of_the_year_keep_their_fit():
    steps = np.arange(35.0)
    powers, outcome = (1990 + steps[:, None]) ** np.arange(1, 5), np.sin(steps / 3)
    fitted = np.polynomial.Polynomial.fit(steps, outcome, 4)(steps)
    assert importance(powers, outcome).total == pytest.approx(
        fitted.var() / outcome.var(), abs=5e-5
    )


def test_every_subset_uses_the_same_rows():
    frame = FRAME.assign(a=FRAME.a[10:], b=FRAME.b[:-15], y=FRAME.y.drop(50))
    result = importance(frame, "y")
    assert result.table.shapley.to_dict() == pytest.approx(
        refitted_shapley(frame.dropna(), "y", [*"abc"])
    )
    assert (result.rows, result.dropped) == (94, 26)
    assert "Dropped 26 of 120" in repr(result)


def test_an_impossible_correlation_matrix_is_refused():
    matrix = pd.DataFrame([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], [*"aby"], [*"aby"])
    with pytest.raises(cg.InputError, match="not positive semidefinite"):
        importance(matrix, "y")


def test_the_bootstrap_finishes_with_a_rare_dummy():
    table = importance(FRAME.assign(rare=FRAME.index == 7), "y", bootstrap=50, rng=0).table
    assert table.lower["rare"] == pytest.approx(0, abs=1e-12)
    assert np.isfinite(table.upper).all()


def with_cell(text):
    return FRAME.assign(b=FRAME.b.astype(object).mask(FRAME.index == 2, text))


@pytest.mark.parametrize("text", ["#DIV/0!", "kg", "1,5", "<0.1"])
def test_a_stray_word_is_named_with_its_row(text):
    with pytest.raises(cg.InputError, match=f"'b' holds numbers, but '{text}' in data row 3"):
        values(with_cell(text))
    assert values(with_cell(text), missing_codes=[text]) == pytest.approx(values(FRAME.drop(2)))


@pytest.mark.parametrize("text", ["n/a", " ", "NA", None])
def test_a_word_for_a_gap_is_a_gap(text):
    assert values(with_cell(text)) == pytest.approx(values(FRAME.drop(2)))


def test_an_identifier_is_never_a_factor():
    frame = FRAME.assign(who=[f"R{k}" for k in range(120)])
    assert values(frame) == pytest.approx(EXPECTED)
    with pytest.raises(cg.InputError, match=r"'who' has 120 different texts"):
        importance("y ~ a + who", frame)


def test_a_level_that_may_be_mistyped_is_named():
    frame = FRAME.assign(region=survey().region.mask(FRAME.index == 2, "nrth"))
    assert "just one row has 'nrth'" in importance(frame, "y").notes[0]


def ratings(low, high, codes):
    answers = np.random.default_rng(1).integers(low, high + 1, 300).astype(float)
    frame = survey(300)[[*"ay"]].assign(q=answers)
    frame.loc[:5, "q"] = np.resize(codes, 6)
    return frame


@pytest.mark.parametrize(
    ("low", "high", "codes"),
    [
        (1, 10, [99]),
        (0, 10, [98, 99]),
        (1, 10, [-99, 99]),
        (1, 5, [9]),
        (3, 5, [9]),
        (1, 7, [9]),
        (0, 1, [9]),
        (1, 5, [7, 8, 9]),
        (1, 4, [7]),
        (1, 6, [9]),
        (1, 5, [-1]),
        (1, 5, [-3]),
        (0, 10, [-1]),
        (18, 90, [-1]),
        (0, 1000, [-9]),
        (1, 5, [-9, -8]),
        (18, 90, [999]),
        (0, 1000, [-999]),
    ],
)
def test_an_undeclared_code_stops_the_call_until_the_caller_decides(low, high, codes):
    frame = ratings(low, high, codes)
    with pytest.raises(cg.InputError, match=r"column 'q' has .* missing_codes="):
        values(frame)
    assert values(frame, missing_codes=codes) == pytest.approx(values(frame[6:]))
    assert values(frame, missing_codes={"Q": codes}) == pytest.approx(values(frame[6:]))
    assert values(frame, missing_codes=[]) == pytest.approx(
        refitted_shapley(frame, "y", ["a", "q"])
    )


def battery(low, high):
    """Three questions on one scale, whose answers lean high."""
    steps = np.arange(low, high + 1)
    odds = np.linspace(1, 6, len(steps))
    answers = np.random.default_rng(2).choice(steps, (600, 3), p=odds / odds.sum())
    return pd.DataFrame(answers, columns=[*"pqr"]).assign(y=survey(600).y)


@pytest.mark.parametrize(("low", "high", "code"), [(1, 5, 0), (1, 7, 0), (1, 5, 6), (0, 10, 11)])
def test_a_code_that_touches_the_scale_is_told_from_the_other_questions(low, high, code):
    frame = battery(low, high)
    frame.loc[:19, "q"] = code
    message = rf"'q' has {code} in 20 rows, while 'p' .* missing_codes=\{{'q': \[{code}\]\}}"
    with pytest.raises(cg.InputError, match=message):
        values(frame)
    assert values(frame, missing_codes={"q": [code]}) == pytest.approx(values(frame[20:]))
    assert importance(frame, "y", missing_codes={"q": []}).dropped == 0


def test_counts_and_longer_scales_beside_ratings_raise_no_false_alarm():
    rng = np.random.default_rng(0)
    frame = battery(1, 5).assign(
        children=rng.poisson(2.3, 600).clip(0, 5),
        band=rng.integers(1, 7, 600),
        days=rng.choice([0, 1, 2, 3, 4, 5, 7], 600),
        cylinders=rng.choice([3, 4, 5, 6, 8], 600),
        agreement=rng.choice([-2, -1, 1, 2], 600),
        change=rng.poisson(2, 600) - rng.poisson(0.3, 600),
    )
    assert importance(frame, "y").dropped == 0


def test_even_bands_from_0_beside_bands_from_1_raise_no_false_alarm():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(1, 6, (600, 3)), columns=[*"pqr"]).assign(y=survey(600).y)
    frame[[*"abcdef"]] = rng.integers(0, 6, (600, 6))
    assert importance(frame, "y").dropped == 0


def test_a_code_is_not_taken_from_within_a_longer_scale():
    frame = ratings(1, 5, [9]).assign(recommend=np.arange(300) % 11)
    with pytest.raises(cg.InputError, match="9 is declared missing, but in column 'recommend'"):
        values(frame, missing_codes=[9])


def test_a_lone_8_is_a_count_in_a_few_rows_and_a_code_in_many():
    cars = dataset("mtcars").query("carb != 6")[["mpg", "wt", "carb"]].rename(columns={"mpg": "y"})
    assert values(cars) == pytest.approx(refitted_shapley(cars, "y", ["wt", "carb"]))
    with pytest.raises(cg.InputError, match="has 8 in 1 rows"):
        values(pd.concat([cars, *[cars.query("carb < 8")] * 4]))


def test_declaring_one_code_does_not_hide_another():
    with pytest.raises(cg.InputError, match=r"has 98 .* missing_codes=\[99, 98\]"):
        values(ratings(1, 10, [98, 99]), missing_codes=[99])


def test_a_code_is_not_taken_from_a_column_in_which_it_is_ordinary():
    frame = ratings(1, 10, [99]).assign(age=np.resize(np.arange(60, 100), 300))
    with pytest.raises(cg.InputError, match=r"'age'.*missing_codes=\{'\*': \[99\], 'age': \[\]\}"):
        values(frame, missing_codes=[99])
    assert values(frame, missing_codes={"*": [99], "age": []}) == pytest.approx(values(frame[6:]))
    assert importance(ratings(0, 90, [-1]), "y", missing_codes=[-1]).dropped == 6


@pytest.mark.parametrize(
    "name", ["airquality", "apistrat", "birthwt", "longley", "mtcars", "swiss"]
)
def test_real_tables_raise_no_false_alarm(name):
    frame = dataset(name).select_dtypes("number").round()
    assert importance(frame, frame.columns[0]).rows == len(frame.dropna())


@pytest.mark.parametrize("rows", [30, 200])
def test_counts_that_trail_off_raise_no_false_alarm(rows):
    rng = np.random.default_rng(0)
    for _ in range(30):
        counts = [rng.poisson(1.5, rows), rng.poisson(3, rows), rng.geometric(0.4, rows) - 1]
        assert importance(np.transpose(counts), rng.normal(size=rows)).dropped == 0
