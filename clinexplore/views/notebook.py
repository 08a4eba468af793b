"""How a result shows itself in Jupyter: as a document in a frame, so that no style passes in or out."""

from clinexplore.outcomes.prediction import Prediction
from clinexplore.similarity.similarity import Similarity
from clinexplore.similarity.subject import EncodedSubject, EncoderComparison, Place, Subject
from clinexplore.views.document import bare_document
from clinexplore.views.markup import Content, Html, card, tag
from clinexplore.views.note.report import analysis
from clinexplore.views.similarity.explorer import colour_key, panes, too_long
from clinexplore.views.similarity.heatmap import still_heatmap
from clinexplore.views.similarity.sentences import cosine, quotation
from clinexplore.views.wording import NOTICE

# It runs in the notebook, since nothing may run in the frame. Where it is forbidden, the frame scrolls.
_FIT = (
    "const page = this.contentDocument.documentElement;"
    "new ResizeObserver(() => { this.style.height = page.offsetHeight + 2 + 'px'; }).observe(page);"
)


def show_prediction(prediction: Prediction) -> Html:
    return _frame(f"Prediction by {prediction.ensemble}", analysis(prediction), tag("p.aside", NOTICE))


def show_similarity(similarity: Similarity) -> Html:
    subject = Subject("note", (similarity.sentences,))
    encoded = EncodedSubject(similarity.encoder, (similarity.embedding,))
    pairs = [
        tag("li", tag("div.versions", (quotation(subject, Place(0, at)) for at in pair)), tag("b", cosine(value)))
        for *pair, value in similarity.closest_pairs()
    ]
    title = f"Each sentence against every other, by {similarity.encoder}"
    picture = tag("div", colour_key(encoded.scale), still_heatmap(subject, encoded), too_long(subject, encoded))
    closest = tag("div", tag("h3", "The closest pairs"), tag("ol.listing", pairs)) if pairs else None
    contents = card(title, tag("div.still", picture, closest), panes(EncoderComparison(subject, (encoded,))))
    return _frame(title, tag("div", contents, id="similarity"))


def _frame(title: str, *contents: Content) -> Html:
    return tag(
        "iframe",
        srcdoc=bare_document(title, *contents),
        title=title,
        sandbox="allow-same-origin",
        onload=_FIT,
        style="width:100%;height:640px;border:0",
    )
