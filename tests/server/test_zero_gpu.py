"""With stand-ins for `spaces.GPU`, which lend nothing. The process that borrows is real."""

import os

import gradio as gr
import pytest

from clinexplore import load_ensemble
from clinexplore.cohort.scoring import NoteRow, score_rows
from clinexplore.server.gradio_internals import CURRENT_REQUEST
from clinexplore.server.space import zero_gpu
from tests import tiny

ROWS = [NoteRow(i, str(i), f"HPI: {tiny.filler(5, i)}" if i != 9 else "", None) for i in range(70)]


@pytest.fixture
def scored_with(run, monkeypatch):
    """Checks that the rows are those that the CPU gives, however each loan goes."""
    monkeypatch.setenv("CLINEXPLORE_DEVICE", "cpu")
    monkeypatch.setattr(zero_gpu, "_borrower", None)
    monkeypatch.setattr(zero_gpu, "_SCORING_SECONDS", 0)  # a loan for each step of 64 rows

    def check(lend):
        zero_gpu.start(lambda duration: lambda task: lambda *arguments: lend(lambda: task(*arguments)))
        ensemble, visit = load_ensemble(run), CURRENT_REQUEST.set(gr.Request(headers={"x-ip-token": "visitor"}))
        with zero_gpu._borrower:
            found = [row for step in zero_gpu.score_rows(ensemble, ROWS, "admission", None, None, 2) for row in step]
        CURRENT_REQUEST.reset(visit)
        expected = [row for step in score_rows(ensemble, ROWS, skip=2) for row in step]
        assert [(row.id, row.status) for row in found] == [(row.id, row.status) for row in expected]
        risks = [[row.tasks["mortality"].probabilities[1] for row in rows if row.ok] for rows in (found, expected)]
        assert risks[0] == pytest.approx(risks[1], abs=1e-5)

    return check


def test_each_loan_is_asked_for_outside_the_server_on_the_visitors_quota(scored_with, tmp_path, caplog):
    def lend(task):
        with (tmp_path / "loans").open("a") as loans:
            print(os.getpid() != server, dict(CURRENT_REQUEST.get().headers)["x-ip-token"], file=loans)
        return task()

    server = os.getpid()
    scored_with(lend)
    assert (tmp_path / "loans").read_text() == "True visitor\n" * 2
    assert "ZeroGPU" not in caplog.text


@pytest.mark.parametrize("failure", ["quota exceeded", "KeyError", "BrokenProcessPool"])
def test_the_cpu_scores_what_a_failed_loan_leaves(scored_with, caplog, failure):
    loans = []

    def lend(task):
        loans.append(task)
        if len(loans) == 1:
            return task()
        if failure == "BrokenProcessPool":
            os._exit(1)
        raise KeyError("zqmarker") if failure == "KeyError" else gr.Error("Try later.", title=failure)

    scored_with(lend)
    assert failure in caplog.text and "zqmarker" not in caplog.text
