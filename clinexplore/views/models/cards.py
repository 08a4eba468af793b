"""The cards of ensembles and encoders, for the Models tab."""

from collections.abc import Sequence

from clinexplore.outcomes.card import Card, MemberCard
from clinexplore.outcomes.description import OutcomeResult
from clinexplore.similarity.description import DESCRIPTION_FILE, EncoderDescription
from clinexplore.similarity.names import find_encoder
from clinexplore.views.markup import Content, Html, Rows, card, fact_list, join, tag, text_table
from clinexplore.views.models import card_tables, encoder_tables
from clinexplore.views.wording import without_path

_NOT_MEASURED = tag("p.aside", "No performance has been measured.")


def card_index(names: Sequence[str]) -> Html:
    """Buttons, since under Gradio's <base> a link to a fragment can reload the page."""
    buttons = (tag("button", name, type="button", data_card=card_id(at)) for at, name in enumerate(names))
    return tag("nav.card-index", tag("span", "Go to"), buttons, aria_label="Model cards")


def card_id(at: int) -> str:
    return f"card-{at}"


def ensemble_card(ensemble: Card) -> Html:
    return tag("section.card.model", ensemble_heading(ensemble), ensemble_facts(ensemble, folded=False))


def ensemble_heading(ensemble: Card) -> Html:
    file = ensemble.file
    size = tag("span", f" about {file.download_mb:,} MB to download") if file.download_mb else None
    return join(tag("h2", file.name, size), file.description and tag("p.about", file.description))


def ensemble_facts(ensemble: Card, folded: bool = True) -> Html:
    more = (
        tag("details", tag("summary", title), text_table(rows), tag("p.aside", method), open=None if folded else "")
        for title, rows, method in card_tables.more_tables(ensemble)
    )
    return join(
        fact_list(card_tables.task_facts(ensemble)),
        _outcome_results(ensemble.results) or _NOT_MEASURED,
        more,
        _limits(ensemble.file.limits),
        tag("h3", "Members"),
        map(_member, ensemble.members),
    )


def encoder_card(name: str, alias: str | None = None) -> Html:
    """Of an encoder that is on this computer. Empty if it does not describe itself. No folder's path is shown."""
    from clinexplore.loading.hub import fetch  # only once telemetry is off

    source = find_encoder(name)
    if not ((folder := fetch(source.model, source.revision)) / DESCRIPTION_FILE).is_file():
        return Html()
    own = _without_paths(EncoderDescription.read(folder))
    return card(
        alias or source.name,
        tag("p", own.description),
        fact_list(encoder_tables.facts(own)),
        _results(encoder_tables.result_rows(own), encoder_tables.results_method(own)) or _NOT_MEASURED,
        _limits(own.limits),
        tag("details", tag("summary", "Recipe, beside the paper's"), text_table(encoder_tables.recipe_rows(own))),
        tag("details", tag("summary", "Data"), text_table(encoder_tables.data_rows(own))),
        selector=".model",
    )


def _without_paths(own: EncoderDescription) -> EncoderDescription:
    recipe = [c.model_copy(update={"here": without_path(c.here)}) if c.part == "Base" else c for c in own.recipe]
    return own.model_copy(update={"base": without_path(own.base), "recipe": recipe})


def _limits(limits: Sequence[str]) -> Content:
    return (tag("h3", "Limits"), tag("ul", (tag("li", limit) for limit in limits))) if limits else None


def _member(member: MemberCard) -> Html:
    own = None if member.entry.heads else member.description  # its results and data are those of other heads
    return tag(
        "details",
        tag("summary", member.entry.title),
        fact_list(card_tables.member_facts(member)),
        _outcome_results(own.results) if own else None,
        (tag("h3", "Training data"), text_table(card_tables.data_rows(own))) if own and own.data else None,
    )


def _outcome_results(results: Sequence[OutcomeResult]) -> Content:
    return _results(card_tables.result_rows(results), card_tables.results_method(results))


def _results(by_split: dict[str, Rows], method: str) -> Content:
    split = "test" if "test" in by_split else next(iter(by_split), None)
    return split and (tag("h3", f"Results on the {split} splits"), text_table(by_split[split]), tag("p.aside", method))
