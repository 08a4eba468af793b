"""A short last stage that teaches a member to pass over negated findings and relatives' diseases.

Outcome labels are too noisy to teach this alone. Here the member is its own teacher: a text with such sentences
added must get the prediction that it gave without them. So that it does not learn to ignore the findings themselves,
a twin text that affirms them must keep the prediction that it has.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import torch

from training.data.cases import Case
from training.outcomes.augmentation.words import filler, split_sentences
from training.outcomes.examples import Example
from training.outcomes.learner import Learner

_CUE = re.compile(
    r"^(?:Denies|No evidence of|No history of|There is no|No|Negative for|Family history: \w+ (?:had|died of|with)) "
)


@torch.no_grad()
def steadying_examples(learner: Learner, cases: Sequence[Case], count: int, random: Random) -> list[Example]:
    """About `count` examples, in twins."""
    taught, shown = [], []
    for case in random.choices(cases, k=count // 2):
        opening = split_sentences(case.text)[: random.randint(1, 3)]
        added = [filler(random) for _ in range(random.randint(1, 3))]
        affirmed = [
            _CUE.sub(random.choice(("Has ", "Reports ", "There is ", "")), sentence).replace(" or ", " and ")
            for sentence in added
        ]
        at = random.randint(1, len(opening))
        plain, negating, affirming = (" ".join([*opening[:at], *more, *opening[at:]]) for more in ([], added, affirmed))
        taught += [learner.example(case, text) for text in (plain, affirming)]
        shown += [learner.example(case, negating), taught[-1]]
    targets = {task: logits.softmax(1).tolist() for task, logits in learner.logits(taught).items()}
    return [
        replace(item, case=replace(item.case, targets={task: tuple(rows[i]) for task, rows in targets.items()}))
        for i, item in enumerate(shown)
    ]
