"""How far a job has come, and how that is shown."""

import sys
from itertools import groupby, pairwise

import pytest

import kcsxl
from kcsxl import progress
from kcsxl.cli import progress_display
from tests.spreadsheets import write_book
from tests.tables import mixed


def test_a_part_takes_its_share_of_what_is_left_and_steps_share_it_equally():
    with progress.watching() as job:
        with progress.part(0.2):
            progress.reached(0.5)
            assert job.done == pytest.approx(0.1)
        with progress.part(0.5):
            assert [job.done for _step in progress.steps("abcd")] == pytest.approx([0.2, 0.3, 0.4, 0.5])
        assert job.done == pytest.approx(0.6)


def test_the_time_left_follows_the_pace_of_the_job_once_most_is_done():
    assert progress.Progress(expected_seconds=30).seconds_left(0) == 30
    assert progress.Progress(done=0.9, expected_seconds=30).seconds_left(90) == pytest.approx(10, rel=0.1)


def test_a_fit_goes_through_its_stages_and_never_backwards(tmp_path):
    seen = []

    class Recorded(progress.Progress):
        def __setattr__(self, name, value):
            super().__setattr__(name, value)
            seen.append((self.stage, self.done))

    with progress.watching() as job:
        job.__class__ = Recorded
        kcsxl.fit_workbook(write_book(tmp_path / "t.xlsx", mixed(60)))
    shares = [share for _stage, share in seen]
    assert all(later > earlier - 1e-12 for earlier, later in pairwise(shares))
    assert shares[-1] == pytest.approx(1)
    moves = {stage: len({share for _stage, share in run}) for stage, run in groupby(sorted(seen), lambda pair: pair[0])}
    assert min(moves["Choosing the parameters"], moves["Testing on held-out rows"], moves["Writing t.svm.xlsx"]) > 5


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_stage_shows_its_share_and_the_time_left(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    display = progress_display.ProgressDisplay(str)
    job = progress.Progress("Writing [bold]x", done=0.5, expected_seconds=20)
    job.started -= 30
    display._show(job)
    with display.cleared():
        assert " 50%  Writing [bold]x  (About 20 seconds left)" in capsys.readouterr().err
