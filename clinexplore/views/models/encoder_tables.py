"""An encoder's card as plain rows, for the page and for its README."""

from clinexplore.similarity.description import EncoderDescription
from clinexplore.views.markup import Rows

AS_TYPED = "As typed"
_RESULTS_METHOD = (
    "Nothing is fine-tuned for these figures, and no held-out patient was trained on. R@10 is how often the next "
    "sentence is among the ten nearest to its anchor in a pool of next sentences. 'Beats' is how often it is nearer "
    "than a sentence of that kind. Brackets hold 95% intervals from 1,000 resamples of patients, or of BIOSSES pairs. "
    "The test figure for BIOSSES is on all its pairs, those used for validation included."
)
_TRIPLETS_METHOD = (
    "A triplet is a sentence, its twin in other words, and a look-alike that means something else. 'Twin first' is how "
    "often the twin is the nearest of all the set's twins. Triplets are held out, and resampled, by fact."
)
_PLAIN_ROUTE = (
    "clinexplore spells out shorthand and puts values in words first. Plain sentence-transformers opens the training "
    f"run, but leaves that step out: its figures are under '{AS_TYPED}'."
)
_RESTRICTED = "It was trained on MIMIC, and PhysioNet's terms restrict sharing these weights."
_SPLITS = {"val": "validation", "test": "test"}


def facts(description: EncoderDescription) -> list[tuple[str, str]]:
    restricted = [("Sharing", _RESTRICTED)] if any(source.restricted for source in description.data) else []
    return [
        ("Base", description.base + (f" at {description.revision[:7]}" if description.revision else "")),
        ("Reads", f"{description.max_tokens} tokens of a sentence"),
        *([("Rewriting", _PLAIN_ROUTE)] if description.rewriting else []),
        ("Licence", description.licence),
        *restricted,
    ]


def results_method(description: EncoderDescription) -> str:
    has_triplets = any("twin" in score.measure for score in description.results)
    return f"{_RESULTS_METHOD} {_TRIPLETS_METHOD}" if has_triplets else _RESULTS_METHOD


def result_rows(description: EncoderDescription) -> dict[str, Rows]:
    tables: dict[str, Rows] = {}
    for score in description.results:
        head = ["Data", "Measure", "Pairs", description.name, "Its base", "Gain", *score.others]
        figures = [score.encoder.bracketed(), score.base.bracketed(), score.gain.bracketed("+")]
        figures += [f"{other.value:.3f}" for other in score.others.values()]
        tables.setdefault(_SPLITS[score.split], [head]).append(
            [score.data, score.measure, f"{score.pairs:,}", *figures]
        )
    return tables


def recipe_rows(description: EncoderDescription) -> Rows:
    rows = [[c.part, c.here, "the same" if c.here == c.paper else c.paper] for c in description.recipe]
    return [["Part", "This encoder", "The paper"], *rows]


def data_rows(description: EncoderDescription) -> Rows:
    rows = [["Source", "Training split", "Excluded", "Licence", "Credit"]]
    for source in description.data:
        size = f"{source.notes:,} notes, {source.sentences:,} sentences" if source.notes else "none: a test set"
        size += f", of its first {source.max_notes:,} notes" if source.max_notes else ""
        excluded = "; ".join(f"{e.notes:,} notes, by {e.listed:,} {e.by}s in {e.file}" for e in source.exclusions)
        rows.append([source.title, size, excluded or "none", source.licence, source.credit])
    return rows
