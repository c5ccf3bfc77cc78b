"""Files on which a reader once crashed or went wrong, most of them found by fuzzing."""

import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import coopgame as cg
from coopgame.files import Revised, TableFile, load_game, read_table


def saved(folder, text, name="data.csv"):
    (path := folder / name).write_text(text, encoding="utf-8")
    return path


def in_parts(path, **options):
    file = TableFile(path, chunk_bytes=max(path.stat().st_size // 5, 1), **options)
    try:
        return pd.concat(file.chunks(), ignore_index=True)
    except Revised:
        return pd.concat(file.chunks(), ignore_index=True)


def worths(game):
    return {" / ".join(sorted(members)): game(members) for members in game.coalitions()}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "(0.2)"], [1.5, -0.2]),
        (["1,5", "(0,2)"], [1.5, -0.2]),
        (["$3.50", "($1,200.00)", "$ (4)"], [3.5, -1200, -4]),
        (["5%", "(7%)", "(2)%"], [0.05, -0.07, -0.02]),
        (["(5)", *["1"] * 20, "(120)"], [-5, *[1] * 20, -120]),
        (["7", "(1)", "-3"], ["7", "(1)", "-3"]),  # a footnote's mark
        (["7", "(-1.5)", "(2.5"], ["7", "(-1.5)", "(2.5"]),
        (["5%", "1e99999999999999999999%"], ["0.05", "1e99999999999999999999%"]),
    ],
)
def test_a_column_of_odd_numbers(tmp_path, cells, expected):
    path = saved(tmp_path, "id;x\n" + "".join(f"r{n};{cell}\n" for n, cell in enumerate(cells)))
    assert read_table(path)["x"].tolist() == expected
    if not isinstance(expected[0], str):
        assert in_parts(path)["x"].tolist() == expected


@pytest.mark.parametrize("read", [read_table, in_parts])
def test_trailing_separators_do_not_hide_a_late_row_that_is_too_long(tmp_path, read):
    with pytest.raises(cg.InputError, match="row 152 has 3 cells"):
        read(saved(tmp_path, "x,y\n" + "1,2,\n" * 150 + "1,5,2\n"))


def test_a_stray_point_does_not_overrule_the_decimal_comma(tmp_path):
    path = saved(tmp_path, "x;y\n" + "1,234;1\n" * 9 + "2.5;1\n")
    for table in (read_table(path, decimal=","), in_parts(path, decimal=",")):
        assert table["x"].tolist() == [1.234] * 9 + [2.5]


def test_digits_past_every_float_do_not_stop_the_other_columns(tmp_path):
    path = saved(tmp_path, f"x,code\n3,{'9' * 400}\n4,12\n")
    assert read_table(path)["x"].tolist() == [3, 4]


@pytest.mark.parametrize("level", ["north", "true"])
def test_a_last_row_with_gaps_is_no_footnote(tmp_path, level):
    path = saved(tmp_path, "group,x\n" + f"{level},1\n{level},2\n" * 20 + f"{level},\n")
    assert len(read_table(path)) == len(in_parts(path)) == 41


SPELLINGS = [
    ["1", "20", "NA"],
    ["1,5", "(2,25)", "1.200", "(5)", "3"],
    ["5%", "7%", ""],
    ["$4", "($120)", "8"],
]


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(SPELLINGS), min_size=1, max_size=3), st.randoms(use_true_random=True)
)
def test_parts_add_up_to_the_whole(tmp_path_factory, columns, random):
    rows = [
        [f"x{n}" for n in range(len(columns))],
        *zip(*(own[:2] for own in columns), strict=True),
    ]
    rows += [[*map(random.choice, columns)] for _ in range(random.randrange(2, 50))]
    text = "".join(f"r{n};{';'.join(row)}\n" for n, row in enumerate(rows))
    path = saved(tmp_path_factory.getbasetemp(), text)
    assert_frame_equal(in_parts(path), read_table(path), check_dtype=False)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("a,(5)\nb,(0.5)\na+b,2", {"": 0, "a": -5, "b": -0.5, "a / b": 2}),
        ("none,1\nall,2\nall+none,4", {"": 0, "none": 1, "all": 2, "all / none": 4}),
        ("none,1\na,2\na+b,4", {"": 1, "a": 2, "b": 0, "a / b": 4}),
        ("R&D,1\nIT,2\nR&D & IT,4", {"": 0, "R&D": 1, "IT": 2, "IT / R&D": 4}),
    ],
)
def test_a_table_of_odd_coalitions(tmp_path, rows, expected):
    assert worths(load_game(saved(tmp_path, f"coalition,worth\n{rows}\n"), default=0)) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("R&D,1\nR&D & IT,4", "'R&D' could be one player or several"),
        ("a,1e99999999999999999999%", "not a number"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, rows, message):
    with pytest.raises(cg.InputError, match=message):
        load_game(saved(tmp_path, f"coalition,worth\n{rows}\n"), default=0)


def test_remarks_beside_the_players_columns_are_left_out(tmp_path):
    path = saved(tmp_path, "A,note,worth,Remarks\n1,0,2,checked\n0,1,3,\n1,1,7,ask Bo\n")
    assert worths(load_game(path)) == {"": 0, "A": 2, "note": 3, "A / note": 7}


def from_json(folder, **entries):
    return load_game(saved(folder, json.dumps({"format_version": 1, **entries}), "game.json"))


def test_an_integer_past_every_float_stays_exact(tmp_path):
    game = from_json(tmp_path, worths=[1, 2.5, 10**400], order="size")
    assert (game({1}), game({0, 1})) == (2.5, 10**400)


def test_a_vast_count_of_players_is_refused(tmp_path):
    with pytest.raises(cg.TooLarge, match="limited to"):
        from_json(tmp_path, family="glove", left=1, right=10**9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda path: read_table(pd.DataFrame()), "path of a file, not DataFrame"),
        (lambda path: read_table(path, separator=9), "one character"),
        (lambda path: read_table(path, encoding=1252), "not a known encoding"),
        (lambda path: cg.files.save_game("game.json", cg.games.Glove(1, 1)), "not Glove"),
        (lambda path: cg.files.write_tables(read_table(path), path), "tables by name"),
        (lambda path: cg.files.csv_text(read_table(path)["x"]), "not Series"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(tmp_path, call, message):
    with pytest.raises(cg.InputError, match=message):
        call(saved(tmp_path, "x,y\n1,2\n"))


@pytest.mark.parametrize("late", ["2", "2,5"], ids=["settled", "late decimal mark"])
@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("7", "TRUE", ["7", "TRUE"]),
        ("TRUE", "7", ["TRUE", "7"]),
        ("false", "maybe", ["false", "maybe"]),
        ("TRUE", "FALSE", [True, False]),
        ("7", "9" * 400, [7, float("inf")]),
        ("7", "-" + "9" * 5000, [7, float("-inf")]),
    ],
    ids=lambda cell: str(cell)[:8],
)
def test_a_cell_alone_in_its_part_reads_as_in_the_whole(tmp_path, usual, last, expected, late):
    path = saved(tmp_path, "a;b\n" + f"1.234;{usual}\n" * (late != "2") + f"1;{usual}\n" * 8)
    path.write_text(path.read_text() + f"{late};{last}\n")
    file = TableFile(path, chunk_bytes=1)
    try:
        parts = list(file.chunks())
    except Revised:
        parts = list(file.chunks())
    assert len(parts[-1]) == 1
    streamed = [cell for part in parts for cell in part["b"].tolist()]
    assert streamed == read_table(path)["b"].tolist()
    assert streamed[-2:] == expected


def test_a_note_under_truth_values_does_not_make_them_text(tmp_path):
    path = saved(tmp_path, "a,b,c\n" + "TRUE,1,2\nFALSE,3,5\n" * 30 + "Source: a survey\n")
    assert in_parts(path)["a"].tolist() == [True, False] * 30
