import html
import json
import re
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image, ImageColor

import clinexplore
from clinexplore.outcomes.ensemble_file import find_ensemble
from clinexplore.views import wording
from clinexplore.views.document import document, model_facts
from clinexplore.views.markup import action, save_buttons
from clinexplore.views.note.report import NoteReport
from clinexplore.views.similarity.heatmap import COLOURS
from tests import tiny

# Each word that begins with "zq" stands in another part of a note. The others raise warnings, which quote them.
NOTE = f"""zqopening 7-year-old <script>zqtag</script> ${{zqtemplate}} [**zqplaceholder**]
HPI: zqbody {tiny.PLANTED} zqphrase. {tiny.filler(90)}. Patient expired overnight.

Exam (zqremark): zqother, code status DNR/DNI.

Discharge zqheading: zqunread
"""
TRACES = r"zq|septic|cough|expired|DNR|year-old|HPI"


@pytest.fixture(scope="module")
def ensemble(run):
    return clinexplore.load_ensemble(run)


@pytest.fixture(scope="module")
def prediction(ensemble):
    return ensemble.predict(NOTE, explain=True)


@pytest.fixture
def report(ensemble, prediction):
    return lambda holds_text: NoteReport(prediction, ensemble.file, "admission", None, 4, holds_text)


def framed(result):
    frame = result._repr_html_()
    assert re.fullmatch(r"<iframe [^<>]*></iframe>", frame)
    return html.unescape(re.search(r'srcdoc="([^"]*)"', frame)[1])


def test_a_report_explains_both_outcomes_and_says_what_ran(report, prediction, run):
    page = report(True).html()
    assert all(marker in page for marker in re.findall(r"(?i)zq\w+", NOTE))
    assert re.search(r'title="Discharge zqheading"', page) and re.search(r"<q>[^<]*DNR", page)
    assert page.count('class="explained"') == 2
    for words in (wording.NOTICE, "holds the note", "4 tokens", f"clinexplore {clinexplore.__version__}", "torch 2"):
        assert words in page
    assert all(f"<dt>{member.name}</dt>" in page for member in prediction.tasks["mortality"].members)
    assert str(run.parent.parent) not in page
    assert not re.search("<script|<button|data-action=", page.partition("<body>")[2])


def test_a_report_with_no_text_has_none_anywhere(report, prediction):
    page = report(False).html()
    assert not re.findall(TRACES, html.unescape(page + report(False).json()), re.I)
    assert "<q>" not in page
    assert "Present illness" in page and "Treatment is limited" in page and "No: written after admission" in page
    for result in prediction.tasks.values():
        assert f"<td>{wording.signed(result.explanation.section_totals()[1])}</td>" in page


def test_the_json_is_the_commands_with_its_text_and_origin(report, prediction):
    whole, bare = (json.loads(report(holds_text).json()) for holds_text in (True, False))
    assert whole == prediction.to_dict() | {"text": NOTE, "report": bare["report"]}
    assert bare["text"] is None
    assert (bare["tasks"], bare["warnings"]) == (whole["tasks"], whole["warnings"])
    assert [section["title"] for section in bare["sections"]] == [
        "Other",
        "Present illness",
        "Physical exam",
        "After admission",
    ]
    assert bare["report"]["settings"]["overlap"] == 4


def test_models_are_named_by_revision_and_never_by_path(classifier, tmp_path):
    members = classifier, {"model": "owner/model", "revision": "abc123"}
    facts = model_facts(find_ensemble(tiny.ensemble_file(tmp_path, *members)))
    assert facts == [("Ensemble", "mine"), ("first", "first"), ("model", "owner/model at revision abc123")]


def test_a_document_keeps_what_a_button_shows_and_leaves_typed_markup_alone():
    typed = '<button class="link">typed</button>'
    buttons = action(".link", "show", "Back"), action(".chunk", "show", "0.25", title=typed), save_buttons("x")
    body = document("<b>", buttons, typed).partition("<body>")[2]
    assert f'<span class="chunk" title="{html.escape(typed)}">0.25</span>' in body
    assert body.count(html.escape(typed)) == 2
    assert not re.search("<button|<b>|Back|PNG", body)


def test_a_prediction_shows_itself_in_a_notebook(ensemble, prediction):
    assert "zqbody" in framed(prediction) and "<script" not in framed(prediction)
    unexplained = framed(ensemble.predict(NOTE))
    assert wording.value(prediction.tasks["mortality"], 1) in unexplained
    assert "No: written after admission" in unexplained


@pytest.mark.parametrize("source", [NOTE, ["mild cough", "knee pain", "no fever"]])
def test_a_similarity_shows_its_own_cosines_in_a_notebook(base, source):
    similarity = clinexplore.load_encoder(base).compare(source)
    picture = Image.open(BytesIO(b64decode(re.search(r'base64,([^"]*)', framed(similarity))[1]))).convert("RGB")
    assert picture.size == similarity.matrix.shape
    pairs = similarity.closest_pairs(10_000)
    assert [picture.getpixel(pairs[i][:2]) for i in (0, -1)] == [ImageColor.getrgb(COLOURS[i]) for i in (-1, 0)]


def test_one_sentence_shows_itself_too(base):
    assert "mild cough" in framed(clinexplore.load_encoder(base).compare(["mild cough"]))


def test_the_notebook_example(ensemble, monkeypatch):
    monkeypatch.setattr(clinexplore, "load_ensemble", lambda name: ensemble)
    page = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    *statements, last = re.findall(r"```python\n(.*?)```", page, re.S)[2].splitlines()
    exec("\n".join(statements), names := {})
    assert "hypotensive" in framed(eval(last, names))
