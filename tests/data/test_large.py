"""Large tables are read in steps and parts. With those made tiny, small tables cross every boundary."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import unguess as ug
from unguess.data import distinct, steps
from unguess.data.formats import delimited, packages
from unguess.data.layouts import pairs


@pytest.fixture(autouse=True)
def tiny_steps(monkeypatch):
    monkeypatch.setattr(steps, "_ROWS_A_TASK", 37)
    monkeypatch.setattr(delimited, "LARGE", 10)
    monkeypatch.setattr(packages, "_CELLS_A_PART", 1)
    monkeypatch.setattr(packages, "_LEAST_ROWS", 7)


@pytest.mark.parametrize("kind", [pl.Int64, pl.Float64, pl.String, pl.Categorical(pl.Categories.random())])
@pytest.mark.parametrize("run", [1, 9])
def test_values_are_numbered_as_they_first_appear(kind, run):
    # So many values cannot all find a slot of their own.
    values = [
        value or None for value in np.random.default_rng(0).integers(400, size=1500).repeat(run).tolist()
    ]
    column = pl.Series(values) if kind.is_numeric() else pl.Series(values).cast(pl.String)
    order = list(dict.fromkeys(values))
    found = distinct.distinct(column.cast(kind))
    assert found.number.tolist() == [order.index(value) for value in values]
    assert found.first.tolist() == [values.index(value) for value in order]


@pytest.mark.parametrize("key_bits", [64, 0])
def test_shuffled_rows_keep_their_times_groups_and_last_repeats(exam, saved, monkeypatch, key_bits):
    monkeypatch.setattr(pairs, "_KEY_BITS", key_bits)
    right = exam.long().with_row_index("rt", 1).with_columns(school=pl.col("id").str.tail(1))
    wrong = right[::5].with_columns(id=" " + pl.col("id"), resp=1 - pl.col("resp"), rt=pl.col("rt") * 2)
    rows = pl.concat(part.sample(fraction=1, shuffle=True, seed=0) for part in (wrong, right))
    data = ug.read(saved(rows), duplicates="last", group="school", time_unit="s")
    person = np.array([exam.ids.index(name) for name in data.ids])[data.person]
    item = np.array([exam.items.index(name) for name in data.items])[data.item]
    np.testing.assert_array_equal(data.correct, exam.scores[person, item])
    np.testing.assert_array_equal(data.time, person * len(exam.items) + item + 1)
    assert len(data.item) == exam.scores.size and data.group.to_list() == [name[-1] for name in data.ids]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (" ,q1,1,3,a", "id is empty on line 483"),
        ("p99, ,1,3,a", "item is empty on line 483"),
        ("p99,q1,7,3,a", "first is on line 483"),
        ("p99,q1,1,x,a", "'x' on line 483"),
        ("p01,q2,1,3,a", "lines 3 and 483"),
        ("p02,q9,1,3,b", "line 483 .* same person's on line 10"),
    ],
)
def test_a_late_fault_is_placed(exam, saved, line, message):
    text = exam.long().with_columns(rt=2.5, school=pl.lit("a")).write_csv()
    with pytest.raises(ug.InputError, match=message):
        ug.read(saved(f"{text} , ,,,\n{line}\n"), group="school")


def test_a_saved_layout_keeps_names_as_typed(saved):
    path = saved("mark,who,question\n1,07,01\n0,07,1\n0,7,01\n1,7,1\n")
    data = ug.read(path, coding=ug.read(path, long="who,question,mark").coding)
    assert (data.ids.to_list(), data.items) == (["07", "7"], ("01", "1"))


@pytest.mark.parametrize("packing", [{}, {"row_compress": True}, {"compress": True}])
def test_spss_in_parts(exam, tmp_path, packing):
    cells = exam.scores.copy()
    cells[:30, 0], cells[50, 1] = np.nan, 9
    frame = pd.DataFrame(cells, columns=exam.items).assign(id=exam.ids)
    pyreadstat.write_sav(frame, tmp_path / "a.sav", missing_ranges={"q2": [9]}, **packing)
    assert exam.matches(ug.read(tmp_path / "a.sav"), np.where(cells == 9, np.nan, cells))


def test_a_stata_code_in_one_part_only(exam, tmp_path):
    frame, expected = pd.DataFrame(exam.scores, columns=exam.items, dtype=object), exam.scores.copy()
    frame.loc[30, "q1"], expected[30, 0] = "a", np.nan
    pyreadstat.write_dta(frame.assign(id=exam.ids), tmp_path / "a.dta", missing_user_values={"q1": ["a"]})
    assert exam.matches(ug.read(tmp_path / "a.dta", blank="wrong"), expected)
