"""TreeSHAP against enumeration of the model as a black box, and the libraries' own values."""

import json
from functools import cache

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from sklearn import ensemble, tree
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import coopgame as cg
from coopgame.jit import Loop
from coopgame.plugins.prediction import explain, local
from coopgame.plugins.prediction.games import PredictionGame
from coopgame.plugins.prediction.trees import by_background, forest, grove, summing
from coopgame.plugins.prediction.trees.readers import ubjson, xgboost_trees

RNG = np.random.default_rng(0)
PLAIN = pd.DataFrame(RNG.normal(size=(400, 5)), columns=list("abcde"))
PLAIN["e"] = RNG.integers(-1, 2, 400).astype(float)
GAPPY = PLAIN.mask(RNG.random(PLAIN.shape) < [0.2, 0, 0.1, 0, 0.1])
MIXED = GAPPY.assign(
    b=pd.Categorical(np.array(list("uvwxyz"))[(PLAIN.b * 2).round().astype(int) % 6]),
    e=pd.Categorical.from_codes((GAPPY.e + 1).fillna(-1).astype(int), [30, 10, 20]),
)
TEXT = GAPPY.assign(b=MIXED.b.astype(str), e=np.where(PLAIN.e > 0, "yes", "no"))
Y = PLAIN.a * PLAIN.c + np.sin(3 * PLAIN.b) + (PLAIN.e > 0) * PLAIN.d + GAPPY.a.isna() + 5
BINARY, THREE = (Y > 5.3).astype(int), np.digitize(Y, [4.5, 5.7])
COUNTS, BOTH = RNG.poisson(np.exp(Y / 4)), np.column_stack([Y, PLAIN.a])

XGB = {"n_estimators": 6, "max_depth": 4, "n_jobs": 1}
LGB = {"n_estimators": 6, "num_leaves": 9, "n_jobs": 1, "verbose": -1, "min_data_per_group": 5}
CAT = {"iterations": 6, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
FEW, ROUNDS = {"n_estimators": 4, "random_state": 0}, {"max_iter": 5}
BAGGED = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
CATEGORIES = {"cat_features": ["b", "e"], "max_ctr_complexity": 1}


def encoded(model, **options):
    steps = (OneHotEncoder(), ["b", "e"]), (StandardScaler(), ["d"]), (SimpleImputer(), ["c", "a"])
    return make_pipeline(make_column_transformer(*steps, **options), model)


# name: the model, its rows, its outcomes, and the scale on which its trees add up.
CASES = {
    "tree": (tree.DecisionTreeRegressor(random_state=0), GAPPY, Y, None),
    "stump": (tree.DecisionTreeRegressor(min_samples_leaf=400), PLAIN, Y, None),
    "tree of two outputs": (tree.ExtraTreeRegressor(max_depth=5), PLAIN, BOTH, None),
    "forest": (ensemble.RandomForestRegressor(**FEW), GAPPY, Y, None),
    "binary forest": (ensemble.RandomForestClassifier(**FEW), PLAIN, BINARY, None),
    "extra trees": (ensemble.ExtraTreesClassifier(**FEW, max_depth=6), PLAIN, THREE, None),
    "boosting": (ensemble.GradientBoostingRegressor(**FEW, loss="huber"), PLAIN, Y, None),
    "binary boosting": (ensemble.GradientBoostingClassifier(**FEW), PLAIN, BINARY, "log_odds"),
    "multiclass boosting": (ensemble.GradientBoostingClassifier(**FEW), PLAIN, THREE, "margin"),
    "histograms": (ensemble.HistGradientBoostingRegressor(**ROUNDS), MIXED, Y, None),
    "Poisson histograms": (
        ensemble.HistGradientBoostingRegressor("poisson", **ROUNDS),
        GAPPY,
        COUNTS,
        "margin",
    ),
    "multiclass histograms": (
        ensemble.HistGradientBoostingClassifier(**ROUNDS),
        MIXED,
        THREE,
        "margin",
    ),
    "pipeline": (encoded(ensemble.RandomForestRegressor(**FEW)), TEXT, Y, None),
    "sparse pipeline": (encoded(xgboost.XGBRegressor(**XGB), sparse_threshold=1), TEXT, Y, None),
    "sparse catboost pipeline": (
        encoded(catboost.CatBoostRegressor(**CAT), sparse_threshold=1),
        TEXT,
        Y,
        None,
    ),
    "pipeline of a ufunc and a selector": (
        make_pipeline(
            FunctionTransformer(np.arcsinh),
            RFE(LinearRegression()),
            tree.DecisionTreeRegressor(random_state=0),
        ),
        PLAIN,
        Y,
        None,
    ),
    "frozen": (
        FrozenEstimator(tree.DecisionTreeRegressor(max_depth=3, random_state=0).fit(PLAIN, Y)),
        PLAIN,
        Y,
        None,
    ),
    "twenty classes": (
        ensemble.RandomForestClassifier(**FEW),
        PLAIN,
        pd.qcut(Y, 20, labels=False),
        None,
    ),
    "xgboost": (xgboost.XGBRegressor(**XGB), GAPPY, Y, None),
    "xgboost categories": (xgboost.XGBRegressor(**XGB, enable_categorical=True), MIXED, Y, None),
    "xgboost pruned": (xgboost.XGBRegressor(**XGB, tree_method="exact", gamma=5), GAPPY, Y, None),
    "xgboost zero missing": (xgboost.XGBRegressor(**XGB, missing=0), PLAIN, Y, None),
    "xgboost dart": (xgboost.XGBRegressor(**XGB, booster="dart", rate_drop=0.5), PLAIN, Y, None),
    "xgboost forest": (xgboost.XGBRFRegressor(**XGB), PLAIN, Y, None),
    "xgboost Poisson": (
        xgboost.XGBRegressor(**XGB, objective="count:poisson"),
        PLAIN,
        COUNTS,
        "margin",
    ),
    "xgboost vectors": (
        xgboost.XGBRegressor(**XGB, multi_strategy="multi_output_tree"),
        PLAIN,
        BOTH,
        None,
    ),
    "xgboost binary": (xgboost.XGBClassifier(**XGB, base_score=0.2), GAPPY, BINARY, "log_odds"),
    "xgboost raw": (xgboost.XGBClassifier(**XGB, objective="binary:logitraw"), GAPPY, BINARY, None),
    "xgboost multiclass": (xgboost.XGBClassifier(**XGB), GAPPY, THREE, "margin"),
    "lightgbm": (lightgbm.LGBMRegressor(**LGB), GAPPY, Y, None),
    "lightgbm categories": (lightgbm.LGBMRegressor(**LGB), MIXED, Y, None),
    "lightgbm zero missing": (lightgbm.LGBMRegressor(**LGB, zero_as_missing=True), GAPPY, Y, None),
    "lightgbm forest": (lightgbm.LGBMRegressor(**LGB, **BAGGED), PLAIN, Y, None),
    "lightgbm binary": (lightgbm.LGBMClassifier(**LGB), GAPPY, BINARY, "log_odds"),
    "lightgbm multiclass": (lightgbm.LGBMClassifier(**LGB), MIXED, THREE, "margin"),
    "catboost": (catboost.CatBoostRegressor(**CAT), GAPPY, Y, None),
    "catboost NaN highest": (catboost.CatBoostRegressor(**CAT, nan_mode="Max"), GAPPY, Y, None),
    "catboost categories": (
        catboost.CatBoostRegressor(**CAT | {"iterations": 30}, **CATEGORIES),
        TEXT,
        Y,
        None,
    ),
    "catboost binary": (catboost.CatBoostClassifier(**CAT), GAPPY, BINARY, "log_odds"),
    "catboost multiclass": (catboost.CatBoostClassifier(**CAT), GAPPY, THREE, "margin"),
    "catboost depthwise": (
        catboost.CatBoostClassifier(**CAT, grow_policy="Depthwise"),
        GAPPY,
        THREE,
        "margin",
    ),
}
WITHOUT_STEPS = [name for name in CASES if "pipeline" not in name]


@cache
def case(name):
    model, rows, outcomes, scale = CASES[name]
    return model.fit(rows, outcomes), rows, scale


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    monkeypatch.setattr(Loop, "steps_so_far", np.inf)


def check_against_enumeration(model, rows, background=None, **options):
    fast = explain(model, rows, background, **options)
    slow = explain(model, rows, background, method=cg.Exact(), **options)
    assert (fast.method, slow.method) == ("TreeSHAP", "exact")
    np.testing.assert_allclose(fast.values, slow.values, atol=3e-6)
    np.testing.assert_allclose(fast.values.sum(axis=1) + fast.baseline, fast.prediction, atol=1e-12)
    return fast


def by_own_library(name):
    """Path-dependent values (rows, features, *outputs), with the baseline as a last feature."""
    model, rows, _ = case(name)
    rows = rows[:30]
    if name.startswith("xgboost"):
        matrix = xgboost.DMatrix(rows, enable_categorical=True, missing=model.missing)
        found = model.get_booster().predict(matrix, pred_contribs=True)
    elif name.startswith("lightgbm"):
        found = np.asarray(model.predict(rows, pred_contrib=True))
    else:
        pool = catboost.Pool(rows, cat_features=model.get_cat_feature_indices())
        found = model.get_feature_importance(pool, type="ShapValues")
    return found.reshape(30, -1, 6).swapaxes(1, 2)


@pytest.mark.parametrize("name", CASES)
def test_a_background_gives_the_black_box_game(name):
    model, rows, scale = case(name)
    check_against_enumeration(model, rows[:25], rows[-15:], scale=scale, weights=np.arange(15))


@pytest.mark.parametrize("name", WITHOUT_STEPS)
def test_no_background_gives_the_path_dependent_game_on_the_trees_own_scale(name):
    model, rows, scale = case(name)
    found = check_against_enumeration(model, rows[:10])
    assert found.game_name == "path-dependent"
    assert found.scale == explain(model, rows[:1], rows[:2], scale=scale).scale


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in CASES
        if name.startswith(("xgboost", "lightgbm", "catboost"))
        and name not in ("xgboost vectors", "lightgbm forest")
    ],
)
def test_path_dependent_values_match_the_library(name):
    model, rows, _ = case(name)
    expected, found = by_own_library(name), explain(model, rows[:30])
    outputs = expected.shape[2]
    np.testing.assert_allclose(
        np.atleast_3d(found.values)[..., -outputs:], expected[:, :5], atol=3e-6
    )
    np.testing.assert_allclose(np.ravel(found.baseline)[-outputs:], expected[0, 5], atol=3e-6)


@pytest.mark.parametrize("name", ["tree", "forest", "binary forest", "extra trees", "boosting"])
def test_path_dependent_values_and_interactions_match_shap(name):
    model, rows, _ = case(name)
    peer, found = shap.TreeExplainer(model), explain(model, rows[:8])
    np.testing.assert_allclose(found.values, peer.shap_values(rows[:8]), atol=1e-9)
    expected = peer.shap_interaction_values(rows[:8])
    np.testing.assert_allclose(found.interaction_values(), expected, atol=1e-9)


@pytest.mark.parametrize("name", ["forest", "extra trees", "lightgbm binary", "catboost"])
@pytest.mark.parametrize("count", [3, 400])
def test_interventional_interactions_match_enumeration(name, count):
    model, rows, scale = case(name)
    fast, slow = (
        explain(model, rows[:count], rows[-6:], scale=scale, method=method).interaction_values()
        for method in (None, cg.Exact())
    )
    np.testing.assert_allclose(fast, slow, atol=1e-10)


def test_interactions_of_a_product_are_known():
    found = explain(lambda x: x[:, 0] * x[:, 1] + x[:, 2], [[3, 5, 7]], [[1, 1, 1]])
    np.testing.assert_allclose(found.interaction_values(), [[[2, 4, 0], [4, 4, 0], [0, 0, 6]]])
    with pytest.raises(cg.InputError, match="whole explanation"):
        found[:, :2].interaction_values()


@pytest.mark.parametrize("background", [None, PLAIN[-9:]])
@pytest.mark.parametrize("groups", [{"ac": ["a", "c"], "bd": ["d", "b"]}, {"all": list("abcde")}])
def test_a_group_is_one_player(background, groups):
    found = check_against_enumeration(case("boosting")[0], PLAIN[:400], background, groups=groups)
    expected = PredictionGame.pair_indices(found.game)
    np.testing.assert_allclose(found.game.pair_indices(), expected, atol=1e-12)


@pytest.mark.parametrize("name", ["xgboost categories", "lightgbm multiclass", "extra trees"])
@pytest.mark.parametrize("has_background", [False, True])
def test_many_rows_look_up_what_few_rows_compute(name, has_background):
    model, rows, scale = case(name)
    background = rows[-20:] if has_background else None
    few, many = (
        explain(model, part, background, scale=scale) for part in (rows[:9], pd.concat([rows] * 6))
    )
    np.testing.assert_allclose(many.values[:9], few.values, atol=1e-12)
    np.testing.assert_allclose(many.interaction_values()[:9], few.interaction_values(), atol=1e-12)


def test_a_large_background_is_merged_into_its_cases():
    model, rows, _ = case("lightgbm")
    few, many = (
        explain(model, part, rows, weights=np.arange(400))
        for part in (rows[:3], pd.concat([rows] * 6))
    )
    np.testing.assert_allclose(many.values[:3], few.values, atol=1e-12)


@pytest.mark.parametrize("background", [None, GAPPY[-9:]])
def test_runs_threads_and_interpreting_change_nothing(background, monkeypatch):
    model, rows, _ = case("xgboost")
    whole = explain(model, rows[:150], background, n_jobs=1)
    for name, value in {"LOOK_UP_ROWS": 7, "SMALL_WORK": 0, "MOST_ANSWERS": 500}.items():
        monkeypatch.setattr(summing, name, value)
    monkeypatch.setattr(by_background, "MOST_PAIRS", 100)
    one, two = (explain(model, rows[:150], background, n_jobs=n).values for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    np.testing.assert_allclose(one, whole.values, atol=1e-12)
    monkeypatch.setattr(Loop, "steps_so_far", -np.inf)
    slowly = explain(model, rows[:2], background)
    np.testing.assert_allclose(slowly.values, whole.values[:2], atol=1e-12)
    np.testing.assert_allclose(
        slowly.interaction_values(), whole.interaction_values()[:2], atol=1e-12
    )


@pytest.mark.parametrize("name", [name for name in CASES if "pipeline" not in name])
def test_trees_give_together_what_they_give_apart(name, monkeypatch):
    model, rows, _ = case(name)

    def values():
        path = explain(model, rows[:3])
        scale = {"log-odds": "log_odds", "margin": "margin"}.get(path.scale)
        return [path.values, explain(model, rows[:3], rows[-4:], scale=scale).values]

    together = values()
    monkeypatch.setattr(summing, "MOST_ROWS_BY_GROVE", 0)
    np.testing.assert_allclose(together, values(), atol=1e-12)


@pytest.mark.parametrize("name", ["tree", "histograms", "xgboost", "lightgbm", "catboost"])
def test_rows_at_the_thresholds_go_where_the_library_sends_them(name):
    model, rows, _ = case(name)
    ensemble = explain(model, rows[:1]).game.ensemble
    questions = [tree.questions for tree in ensemble.forest.trees]
    edges = np.concatenate([q.thresholds[ensemble.columns[q.lines] == 3] for q in questions])
    edges = edges[np.isfinite(edges)]
    nearby = np.add.outer(edges, [0, 1e-16, -1e-16, 1e-9, -1e-9, 1e-7, -1e-7]).ravel()[:400]
    assert len(nearby)
    check_against_enumeration(model, rows[: len(nearby)].assign(d=nearby), rows[-3:])


@pytest.mark.parametrize("name", ["histograms", "xgboost categories", "lightgbm categories"])
def test_categories_are_known_by_name(name):
    model, rows, _ = case(name)
    other = rows[rows.b != "u"][:20]
    reordered = other.assign(b=pd.Categorical(other.b.astype(str), categories=list("zyxwv")))
    np.testing.assert_array_equal(explain(model, reordered).values, explain(model, other).values)


@pytest.mark.parametrize("name", ["histograms", "lightgbm categories", "lightgbm", "catboost"])
def test_gaps_and_categories_that_fitting_never_saw(name):
    model, rows, _ = case(name)
    strange = rows[:20].assign(d=np.nan)
    if rows is MIXED:
        strange["b"] = pd.Categorical(["new", "u"] * 10)
    check_against_enumeration(model, strange, rows[-5:])


def test_early_stopping_is_read_as_each_interface_reads_it():
    noise = np.random.default_rng(1).normal(size=100) + Y[300:]
    fit = {"X": PLAIN[:300], "y": Y[:300], "eval_set": [(PLAIN[300:], noise)]}
    wrapper = xgboost.XGBRegressor(learning_rate=1, early_stopping_rounds=3, n_jobs=1)
    wrapper.fit(**fit, verbose=False)
    data = lightgbm.Dataset(PLAIN[:300], Y[:300])
    light = lightgbm.train(
        {"learning_rate": 1, "verbose": -1, "early_stopping_round": 3, "num_threads": 1},
        data,
        valid_sets=[data.create_valid(PLAIN[300:], noise)],
        keep_training_booster=True,
    )
    assert light.best_iteration < light.num_trees()
    found = [
        check_against_enumeration(m, PLAIN[:5], PLAIN[-5:])
        for m in (wrapper, wrapper.get_booster(), light)
    ]
    assert abs(found[0].values - found[1].values).max() > 0.01


@pytest.mark.parametrize("has_background", [False, True])
def test_a_tree_of_depth_187(has_background):
    rows = np.eye(188)[:, :187]
    model = tree.DecisionTreeRegressor(random_state=0).fit(rows, 1.05 ** np.arange(188)[::-1])
    assert model.get_depth() == 187
    found = explain(model, rows[-3:], rows[::9] if has_background else None)
    # Spreading the rounding would hide an unstable sum, so compare with sampled orderings too.
    sampled = cg.shapley(found.game, method=cg.Permutation(4_000), rng=0)
    assert np.mean(abs(found.values.T - sampled.values) <= 4 * sampled.standard_error + 1e-9) > 0.97
    raw = found.game._solved(order=1)[0].sum(axis=(0, 1))
    np.testing.assert_allclose(raw + found.baseline, model.predict(rows[-3:]), rtol=1e-10)


@pytest.mark.parametrize(
    ("model", "rows", "outcomes", "reason"),
    [
        (xgboost.XGBClassifier(**XGB), PLAIN, BINARY, 'probability; with scale="log_odds"'),
        (lightgbm.LGBMRegressor(**LGB, linear_tree=True), PLAIN, Y, "linear models"),
        (
            ensemble.GradientBoostingRegressor(**FEW, init=LinearRegression()),
            PLAIN,
            Y,
            "another model",
        ),
        (make_pipeline(PCA(), tree.DecisionTreeRegressor()), PLAIN, Y, "mix columns|pipeline's"),
        (
            catboost.CatBoostRegressor(
                **CAT | {"iterations": 30},
                **CATEGORIES | {"max_ctr_complexity": 4},
                one_hot_max_size=1,
            ),
            TEXT,
            Y + 3 * (TEXT.b < "x") * (TEXT.e == "no"),
            "combinations",
        ),
    ],
)
def test_what_the_trees_cannot_serve_is_a_black_box_and_says_why(model, rows, outcomes, reason):
    model.fit(rows, outcomes)
    scale = "probability" if outcomes is BINARY else None
    found = explain(model, rows[:3], rows[-4:], scale=scale)
    assert found.method == "exact"
    assert found.note in repr(found)
    assert pd.Series([found.note]).str.contains(reason).all()
    with pytest.raises(cg.InputError, match=f"pass background=.*({reason})"):
        explain(model, rows[:3], scale=scale)


def test_a_misread_model_is_caught_by_its_own_predictions(monkeypatch):
    model, rows, _ = case("xgboost Poisson")
    expected = explain(model, rows[:3], rows[-4:], scale="margin")
    monkeypatch.setattr(xgboost_trees, "LOGARITHMIC", ())
    monkeypatch.setattr(xgboost_trees, "_parsed", xgboost_trees._parsed.__wrapped__)
    found = explain(model, rows[:3], rows[-4:], scale="margin")
    assert "miss the model's own predictions" in found.note
    np.testing.assert_allclose(found.values, expected.values, atol=1e-6)
    with pytest.raises(cg.InputError, match="pass background="):
        explain(model, rows[:1])


def test_a_long_black_box_job_names_the_quick_way_before_it_starts(monkeypatch):
    model, rows, _ = case("xgboost binary")
    monkeypatch.setattr(local, "solve_rows", None)
    with pytest.warns(cg.CoopGameWarning, match='slow.*scale="log_odds"'), pytest.raises(TypeError):
        explain(model, rows, rows)


def test_a_model_that_has_changed_is_read_again():
    extreme = xgboost.XGBRegressor(**XGB).fit(PLAIN, Y)
    light = lightgbm.LGBMRegressor(**LGB).fit(PLAIN, Y)
    symmetric = catboost.CatBoostRegressor(**CAT).fit(PLAIN, Y)
    for model, change in [
        (extreme, lambda: extreme.get_booster().set_attr(best_iteration="2")),
        (extreme, lambda: extreme.set_params(missing=0)),
        (light, lambda: light.booster_.set_leaf_output(0, 0, 50.0)),
        (symmetric, lambda: symmetric.set_scale_and_bias(3, [1])),
    ]:
        before = explain(model, PLAIN[:20], PLAIN[-20:])
        assert (
            explain(model, PLAIN[:1]).game.ensemble.forest.groves
            is before.game.ensemble.forest.groves
        )
        change()
        after = check_against_enumeration(model, PLAIN[:20], PLAIN[-20:])
        assert abs(after.values - before.values).max() > 0.01


def test_rankers_are_explained_by_their_scores():
    queries = np.arange(400) // 40
    for model in (
        xgboost.XGBRanker(**XGB).fit(PLAIN, THREE, qid=queries),
        lightgbm.LGBMRanker(**LGB).fit(PLAIN, THREE, group=[40] * 10),
        catboost.CatBoostRanker(**CAT).fit(PLAIN, THREE / 2, group_id=queries),
    ):
        found = check_against_enumeration(model, PLAIN[:5], PLAIN[-5:])
        np.testing.assert_allclose(found.prediction, model.predict(PLAIN[:5]))


def test_an_encoder_keeps_only_the_columns_that_the_trees_ask_about(monkeypatch):
    monkeypatch.setattr(forest, "DENSE_CELLS", 2_000)
    rows = TEXT.assign(b=[f"town {number}" for number in range(400)])
    model = encoded(ensemble.RandomForestRegressor(**FEW, max_depth=3)).fit(rows, Y)
    found = check_against_enumeration(model, rows[:20], rows[-10:])
    assert len(found.game.ensemble.numbers) <= 4 * 7 + 1


@pytest.mark.parametrize("name", ["xgboost categories", "lightgbm categories"])
def test_a_lone_row_is_not_read_as_codes_of_categories(name):
    model, rows, _ = case(name)
    with pytest.raises(cg.InputError, match="categorical columns"):
        explain(model, rows.iloc[0])
    lone, framed = (explain(model, row, rows[-5:]) for row in (rows.iloc[0], rows[:1]))
    np.testing.assert_array_equal(lone.values, framed.values)


def test_what_a_library_keeps_at_inner_nodes_is_ignored():
    questions = grove.Questions.of([0], [0.5], [True])  # XGBoost 2 has NaN at splits on categories
    nodes = {"asks": [0, -1, -1], "no": [1, 0, 0], "yes": [2, 0, 0], "covers": [4, 1, 3]}
    stump = grove.Tree(questions, **nodes, values=[np.nan, 8, 4])
    assert forest.Forest(grove.in_groves([stump]), np.ones(1), np.transpose).mean == 6


def test_a_classifier_of_one_class_is_refused():
    with pytest.raises(cg.InputError, match="one class"):
        explain(xgboost.XGBClassifier(**XGB).fit(PLAIN, 0 * BINARY), PLAIN[:2])


@pytest.mark.parametrize("background", [None, GAPPY[-5:]])
def test_the_games_conform(background):
    cg.check_game(explain(case("lightgbm binary")[0], GAPPY[:3], background, scale="margin").game)


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("xgboost")])
def test_a_binary_model_decodes_to_what_its_text_says(name):
    def plain(value):
        if isinstance(value, dict):
            return {key: plain(entry) for key, entry in value.items()}
        if isinstance(value, list | np.ndarray):
            return list(map(plain, value))
        return value if isinstance(value, str) else np.float32(value)

    booster = case(name)[0].get_booster()
    decoded, stop = ubjson.decode(saved := bytes(booster.save_raw("ubj")))
    assert stop == len(saved)
    assert plain(decoded) == plain(json.loads(booster.save_raw("json")))
