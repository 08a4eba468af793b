import pytest

from clinexplore import InputError, load_ensemble
from clinexplore.explain import finish
from clinexplore.explain.checks import deletion_curves, occlude
from clinexplore.explain.explainer import Explainer
from clinexplore.explain.relevance import Relevance
from clinexplore.notes.note import read_note
from clinexplore.outcomes.explanation import Target
from clinexplore.outcomes.members.transformer import TransformerMember
from clinexplore.views.note import checks
from tests import tiny

DEATH = Target("mortality", 1)
SHORT = f"The patient walks daily. Has {tiny.PLANTED}. Knee pain."
HEADED = f"HPI: The patient walks daily. Has {tiny.PLANTED}.\nPMH: Knee pain.\nHospital Course: Eats well."
LONG = "\n\n".join(f"{tiny.PLANTED if seed == 1 else tiny.filler(9, seed)}." for seed in range(9))


@pytest.fixture(scope="module")
def ensemble(run):
    return load_ensemble(run)


def explainer(ensemble, text, method=None):
    return Explainer(ensemble, ensemble.predict(text), method)


@pytest.mark.parametrize(
    ("text", "window", "unit", "count"), [(SHORT, None, "sentence", 3), (HEADED, 99, "section", 2)]
)
@pytest.mark.parametrize("target", [DEATH, Target("length_of_stay", 2)])
def test_occlusion_equals_predicting_without_that_text(ensemble, text, window, unit, count, target):
    def predicted(text):
        return ensemble.predict_note(read_note(text), window).tasks[target.task].probabilities[target.label]

    found = finish(occlude(Explainer(ensemble, ensemble.predict_note(read_note(text), window)), target, unit))
    assert found.calibrated == (window is None)
    assert found.probability == pytest.approx(predicted(text))
    assert len(found.absences) == count
    for (start, end), _, probability in found.absences:
        assert probability == pytest.approx(predicted(text[:start] + text[end:]), abs=1e-5)


def test_occlusion_finds_the_cause_in_a_long_note_and_runs_only_the_chunks_that_change(ensemble, monkeypatch):
    found, logits, runs = explainer(ensemble, LONG), TransformerMember.predict, []
    monkeypatch.setattr(
        TransformerMember, "predict", lambda member, chunks, _: runs.extend(chunks) or logits(member, chunks)
    )
    absences = finish(occlude(found, DEATH, "sentence")).absences
    assert tiny.PLANTED in min(absences, key=lambda absence: absence.probability).span.of(LONG)
    chunks = [found.votes.chunk(vote.key).spans[0] for vote in found.votes.of(DEATH)]
    held = sum(own.start < chunk.end and chunk.start < own.end for own, *_ in absences for chunk in chunks)
    assert len(runs) <= len(chunks) + held < len(chunks) * len(absences)


def test_a_members_chunk_is_checked_alone_and_as_a_score(ensemble):
    found = explainer(ensemble, LONG)
    chunk = found.prediction.tasks["mortality"].members[0].chunks[1]
    occlusion = finish(occlude(found, DEATH._replace(member="tuned", chunk=1), "sentence"))
    assert occlusion.probability == pytest.approx(chunk.probabilities[1])
    assert 2 < len(occlusion.absences) < 6
    assert "%<" not in checks.occlusion(occlusion) and "score for death" in checks.occlusion(occlusion)


def test_nothing_is_predicted_from_no_text(ensemble):
    found = finish(occlude(explainer(ensemble, "HPI: <b>cough</b>"), DEATH, "sentence"))
    assert [absence.probability for absence in found.absences] == [None]
    assert "nothing would be left" in checks.occlusion(found) and "<b>cough" not in checks.occlusion(found)
    with pytest.raises(InputError, match="too short"):
        finish(deletion_curves(explainer(ensemble, "mild cough"), DEATH))


class Backwards:
    name = "relevance_propagation"

    def attribute(self, *arguments):
        ((found,),) = Relevance().attribute(*arguments)
        yield [found._replace(scores=[-score for score in found.scores])]


def test_the_deletion_check_passes_a_true_ranking_and_fails_a_false_one(ensemble):
    true, false = (finish(deletion_curves(explainer(ensemble, LONG, m), DEATH)) for m in (None, Backwards()))
    assert true.gap > 0.1 and false.gap == pytest.approx(-true.gap, abs=0.01)
    assert "beats chance" in checks.deletion(true) and "fails this check" in checks.deletion(false)
