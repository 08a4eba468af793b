"""The cards of ensembles and encoders, for the Models tab."""

from collections.abc import Sequence
from pathlib import Path

from clinexplore.outcomes.card import Card, MemberCard
from clinexplore.outcomes.description import OutcomeResult
from clinexplore.similarity.description import EncoderDescription
from clinexplore.similarity.names import CRPT, find_encoder
from clinexplore.views.markup import Content, Html, fact_list, tag, text_table
from clinexplore.views.models import encoder_tables
from clinexplore.views.models.card_tables import (
    RESULTS_METHOD,
    data_rows,
    member_facts,
    more_tables,
    result_rows,
    task_facts,
)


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
        ((tag("h3", title), text_table(rows), tag("p.aside", method)) for title, rows, method in more_tables(card)),
        _limits(file.limits),
        tag("h3", "Members"),
        map(_member, card.members),
    )


def encoder_card(name: str) -> Html:
    if name != CRPT:
        about = "A sentence encoder of the Similarity tab, used as published. It has had no training here."
        return tag("section.card.model", tag("h2", name), tag("p", about))
    own = EncoderDescription.read(Path(find_encoder(name).model))
    results = encoder_tables.result_rows(own)
    split = "test" if "test" in results else "validation"
    return tag(
        "section.card.model",
        tag("h2", own.name),
        tag("p", own.description),
        fact_list(encoder_tables.facts(own)),
        (
            tag("h3", f"Results on the {split} splits"),
            text_table(results[split]),
            tag("p.aside", encoder_tables.RESULTS_METHOD),
        )
        if results
        else tag("p.aside", "No performance has been measured for this encoder."),
        _limits(own.limits),
        tag("details", tag("summary", "Recipe, beside the paper's"), text_table(encoder_tables.recipe_rows(own))),
        tag("details", tag("summary", "Data"), text_table(encoder_tables.data_rows(own))),
    )


def _limits(limits: Sequence[str]) -> Content:
    return (tag("h3", "Limits"), tag("ul", (tag("li", limit) for limit in limits))) if limits else None


def _member(member: MemberCard) -> Html:
    own = member.description
    return tag(
        "details",
        tag("summary", member.entry.title),
        fact_list(member_facts(member)),
        _results(own.results) if own and own.results else None,
        (tag("h3", "Training data"), text_table(data_rows(own))) if own and own.data else None,
    )


def _results(results: Sequence[OutcomeResult]) -> Content:
    split, rows = next(iter(result_rows(results).items()))
    return tag("h3", f"Results on the {split} splits"), text_table(rows), tag("p.aside", RESULTS_METHOD)
