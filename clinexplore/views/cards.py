"""An ensemble's card, for the Models tab."""

from collections.abc import Sequence

from clinexplore.outcomes.card import Card, MemberCard
from clinexplore.outcomes.description import Result
from clinexplore.views.card_tables import RESULTS_METHOD, Rows, data_rows, member_facts, result_rows, task_facts
from clinexplore.views.markup import Content, Html, fact_list, tag


def ensemble_card(card: Card) -> Html:
    file = card.file
    return tag(
        "section.card.model",
        tag("h2", file.name, tag("span", f" about {file.download_mb:,} MB to download") if file.download_mb else None),
        file.description and tag("p", file.description),
        fact_list(task_facts(card)),
        _results(card.results)
        if card.results
        else tag("p.aside", "No performance has been measured for this ensemble."),
        (tag("h3", "Limits"), tag("ul", (tag("li", limit) for limit in file.limits))) if file.limits else None,
        tag("h3", "Members"),
        map(_member, card.members),
    )


def encoder_card(name: str) -> Html:
    about = (
        "The sentence encoder of the Similarity tab. It is a general-purpose English model, used as published: "
        "it has had no clinical training here, and it is not the CRPT encoder."
    )
    return tag("section.card.model", tag("h2", name), tag("p", about))


def _member(member: MemberCard) -> Html:
    own = member.description
    return tag(
        "details",
        tag("summary", member.entry.title),
        fact_list(member_facts(member)),
        _results(own.results) if own and own.results else None,
        (tag("h3", "Training data"), _table(data_rows(own))) if own and own.data else None,
    )


def _results(results: Sequence[Result]) -> Content:
    split, rows = next(iter(result_rows(results).items()))
    return tag("h3", f"Results on the {split} splits"), _table(rows), tag("p.aside", RESULTS_METHOD)


def _table(rows: Rows) -> Html:
    head = tag("thead", tag("tr", (tag("th", cell, scope="col") for cell in rows[0])))
    body = tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows[1:]))
    return tag("div.table", tag("table", head, body), tabindex=0)
