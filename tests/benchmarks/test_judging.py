"""What decides whether the benchmark says that a target is met."""

import sys

import numpy as np
import pytest
from scipy import integrate, special, stats

from benchmarks import neutral, page
from benchmarks.processes import Measure, whole_process
from benchmarks.rows import Row, at_least, retime_if_close
from benchmarks.suites.fits import Fit, Match, yardstick


def test_the_neutral_likelihood_is_the_integral():
    slope, intercept, floor = np.array([[0.7, 2.5, -1], [0.3, -1, 2], [0, 0.2, 0.4]])
    codes = np.array([[1, 0, 1], [0, -1, 0]])

    def density(ability, answers):
        right = floor + (1 - floor) * special.expit(slope * ability + intercept)
        return np.where(answers == 1, right, 1 - right)[answers >= 0].prod() * stats.norm.pdf(ability)

    expected = sum(np.log(integrate.quad(density, -10, 10, (answers,))[0]) for answers in codes)
    assert neutral.log_likelihood(codes, slope, intercept, floor) == pytest.approx(expected, abs=1e-8)


def test_the_yardstick_is_the_fastest_peer_that_gets_there_or_else_the_fastest():
    ours = Fit(Measure(1), -100)
    hasty, slow, slower, stopped = (
        Match("hasty", Fit(Measure(2), -101.5), ours),
        Match("slow", Fit(Measure(5), -100.9), ours),
        Match("slower", Fit(Measure(6), -100), ours),
        Match("stopped", Fit(Measure(8, stopped=True)), ours),
    )
    assert yardstick([hasty, slower, slow, stopped]) is slow
    assert yardstick([stopped, hasty]) is hasty


def test_a_run_of_ours_that_was_stopped_meets_no_target():
    assert at_least(3, Measure(100), Measure(1, stopped=True))[1]
    assert at_least(3, Measure(8, stopped=True), Measure(2)) == ({"Ratio": "over 4", "Target": "3"}, "")


@pytest.mark.parametrize(("theirs", "expected"), [(2.5, (2, 0.5)), (3.5, (2, 0.5)), (1, (1, 1)), (9, (9, 1))])
def test_both_sides_of_a_close_ratio_are_timed_again_whether_it_passes_or_not(theirs, expected):
    slow, fast = Measure(theirs), Measure(1)
    retime_if_close(3, (slow, lambda: Measure(2)), (fast, lambda: Measure(0.5)))
    assert (slow.seconds, fast.seconds) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="the benchmark needs process groups")
def test_a_process_finishes_fails_or_is_stopped():
    def run(code, cap=120):
        return whole_process([sys.executable, "-S", "-c", code], cap)

    assert 100e6 < run("b'x' * 100_000_000").peak < 150e6
    assert str(run("1 / 0")) == "failed"
    assert str(run("import time; time.sleep(100)", cap=0.2)) == "over 0.2 s"


def test_the_page_keeps_its_text_and_lists_the_misses(tmp_path):
    (manual := tmp_path / "page.md").write_text("A\n<!-- fits -->old<!-- end -->B<!-- misses --><!-- end -->")
    kept = tmp_path / "results.json"
    for row in (
        Row("one", {"Ratio": "1"}, "slow"),
        Row("two", {"Ratio": "2"}, "low"),
        Row("one", {"Ratio": "9"}),
    ):
        page.keep(kept, "fits", row, ["here"])
        page.rewrite(manual, page.load(kept))
    assert manual.read_text() == (
        "A\n<!-- fits -->\n|  | Ratio |\n| --- | --- |\n| one | 9 |\n| **two** | 2 |\n<!-- end -->"
        "B<!-- misses -->\n- two (fits): low.\n<!-- end -->"
    )
