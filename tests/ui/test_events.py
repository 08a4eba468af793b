from copy import deepcopy

import pytest

from clinexplore import InputError
from clinexplore.ui.events import Commit, TabState


def work(name, meanwhile=lambda: None, fails=False):
    yield {"status": name}
    meanwhile()
    if fails:
        raise RuntimeError
    yield Commit(name, {"result": name})


def test_the_latest_run_shows_commits_and_fails():
    state = TabState()
    assert list(state.run(work("first"))) == [{"status": "first"}, {"result": "first"}]
    with pytest.raises(RuntimeError):
        list(state.run(work("second", fails=True)))
    assert state.shown() == "first"


@pytest.mark.parametrize("fails", [False, True])
def test_a_run_superseded_within_a_step_does_none_of_them(fails):
    state = TabState()
    slow = work("slow", meanwhile=lambda: list(state.run(work("quick"))), fails=fails)
    assert list(state.run(slow)) == [{"status": "slow"}]
    assert state.shown() == "quick"


def test_a_request_that_arrives_late_supersedes_nothing():
    state = TabState()
    second, first = state.run(work("second"), 2), state.run(work("first"), 1)
    assert (list(first), list(second)[-1]) == ([], {"result": "second"})


def test_stop_ends_the_work_and_keeps_the_result():
    state = TabState("kept")
    running = state.run(work("new"))
    next(running)
    assert list(state.stop({"status": "stopped"})) == [{"status": "stopped"}]
    assert (list(running), state.shown()) == ([], "kept")


def test_saving_leaves_the_work_running_and_gives_way_to_its_result():
    state = TabState("old")
    running, saving = state.run(work("new")), state.alongside([{"status": "saving"}, {"file": "old"}])
    assert next(saving) == {"status": "saving"}
    assert list(running)[-1] == {"result": "new"}
    with pytest.raises(InputError, match="result changed"):
        next(saving)


def test_each_visitor_starts_with_nothing():
    with pytest.raises(InputError, match="no longer on the server"):
        deepcopy(TabState("another's")).shown()
