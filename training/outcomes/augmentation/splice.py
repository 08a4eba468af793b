"""Edit a training note so that a member learns what matters and what does not.

A finding that is stated raises the note's estimates. The same words denied, or said of a relative, leave them as they
are, and so do routine text, the patient's origin, the service's name and the order of sentences.
"""

import re
import tomllib
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from scipy.special import expit, logit

from clinexplore.notes.lexicon import age_form
from clinexplore.outcomes.tasks import MORTALITY, STAY, Task
from training.data.cases import Case
from training.data.judged import FOLDER, estimates
from training.outcomes.augmentation.words import split_sentences

_AGE = re.compile(age_form("ending"))
_ORDINARY = estimates(risk=2, stay=4)  # the patient for whom each finding was judged
_SHORT = 700  # characters


def splice(case: Case, random: Random) -> Case:
    bank, text = _bank(), case.text
    text = origins().sub(lambda _: random.choice(["", f"{random.choice(bank['origins'])} "]), text)
    if random.random() < 0.12:
        text = _AGE.sub(lambda age: f"{age[0]}{random.choice(bank['origins'])} ", text, count=1)
    first, *rest = split_sentences(text)
    if random.random() < 0.15:
        random.shuffle(rest)

    def insert(sentence: str) -> None:
        rest.insert(random.randint(0, len(rest)), sentence)

    if case.estimates and random.random() < (0.14 if case.estimates[MORTALITY] < logit(0.15) else 0.05):
        finding = random.choice(bank["findings"])
        insert(random.choice(finding["present"]))
        case = _with_finding(case, finding["risk"], finding["stay"])
    for _ in range(random.choices((0, 1, 2), (70, 24, 6))[0]):
        insert(random.choice(random.choice(bank["findings"])["harmless"]))
    if random.random() < 0.1:
        insert(random.choice(bank["circumstances"]).format(origin=random.choice(bank["origins"])))
    buried = len(text) < _SHORT and random.random() < 0.05
    for _ in range(random.randint(8, 25) if buried else random.choices((0, 1, 3), (75, 18, 7))[0]):
        insert(random.choice(bank["routine"]))
    if random.random() < 0.1:
        first = f"{random.choice(bank['headers']).format(service=random.choice(bank['services']))}\n{first}"
    return replace(case, text=random.choice((" ", "\n")).join([first, *rest]))


@cache
def origins() -> re.Pattern[str]:
    """A race or nationality, where it describes the patient."""
    names = "|".join(map(re.escape, _bank()["origins"]))
    return re.compile(rf"\b(?:{names}) (?=(?:wo)?man|(?:fe)?male|patient|boy|girl|lady|gentleman)", re.I)


def incidental_words() -> set[str]:
    """Those of origins, circumstances and services, which an additive member must not weigh."""
    return {word for name in (*_bank()["origins"], *_bank()["incidental"]) for word in re.findall(r"\w+", name.lower())}


def _with_finding(case: Case, risk: float, stay: float) -> Case:
    """The finding is one more way to die, and a likelier one for a patient who is ill already."""
    own, added = case.estimates, estimates(risk, stay)
    chance = expit(added[MORTALITY] + 0.35 * (own[MORTALITY] - _ORDINARY[MORTALITY]))
    days = added[STAY] + 0.35 * (own[STAY] - _ORDINARY[STAY])
    raised: dict[Task, float] = {
        MORTALITY: float(logit(1 - expit(-own[MORTALITY]) * (1 - chance))),
        STAY: max(own[STAY], days),
    }
    return replace(case, estimates=raised, targets={})


@cache
def _bank() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "sentences.synthetic.toml").read_text(encoding="utf-8"))
