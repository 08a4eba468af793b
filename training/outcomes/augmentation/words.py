"""Make training texts more like real notes, without touching what bears on the outcome.

Case reports mention a disease only when the patient has it. Real notes list at length what the patient does not
have and what relatives had, so such sentences are added at random, whatever the label.
"""

import re
from random import Random

_SYMPTOMS = (
    "chest pain", "shortness of breath", "fever", "chills", "weight loss", "hemoptysis", "melena", "hematemesis",
    "confusion", "seizures", "syncope", "abdominal pain", "vomiting", "headache", "weakness", "night sweats",
    "cough", "palpitations", "dysuria", "leg swelling", "jaundice", "falls",
)  # fmt: skip
_SIGNS = (
    "respiratory distress", "edema", "ascites", "crackles", "murmur", "rash", "lymphadenopathy", "focal deficit",
    "cyanosis", "rebound or guarding", "hemorrhage", "metastases", "mass", "effusion", "hypotension", "sepsis",
)  # fmt: skip
_DISEASES = (
    "cancer", "lung cancer", "breast cancer", "leukemia", "lymphoma", "stroke", "heart failure", "cirrhosis",
    "diabetes", "dementia", "kidney disease", "coronary artery disease", "myocardial infarction",
)  # fmt: skip
_ROUTINE = (
    "Allergies: no known drug allergies.", "Social history: lives with family, does not smoke.",
    "Family history: noncontributory.", "Review of systems: otherwise negative.", "Physical exam:",
    "History of present illness:", "Assessment and plan:", "Medications on admission:", "Code status: full code.",
)  # fmt: skip
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)%]\.)\s+(?=[A-Z])|\n\n")
_GLOSS = re.compile(r"(?<=[\dCg%]) \([a-z ]+\)")  # the rendered sets' "(tachycardic)" after a value


def augment(text: str, max_words: int, random: Random) -> str:
    """`text` with some filler, and cut to about `max_words` by leaving out sentences other than the first."""
    if random.random() < 0.3:
        text = _GLOSS.sub("", text)
    sentences = split_sentences(text)
    while len(sentences) > 1 and sum(len(sentence.split()) for sentence in sentences) > max_words:
        del sentences[max(random.randrange(1, len(sentences)) for _ in range(2))]  # later ones go first
    if random.random() < 0.35:
        for _ in range(random.randint(1, 2)):
            sentences.insert(random.randint(1, len(sentences)), filler(random))
    return " ".join(sentences)


def split_sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def filler(random: Random) -> str:
    """A sentence that should change no prediction."""

    def some(findings: tuple[str, ...]) -> str:
        *first, last = random.sample(findings, random.randint(1, 3))
        return f"{', '.join(first)} or {last}" if first else last

    relative = random.choice(("Mother", "Father", "Brother", "Sister"))
    return random.choice(
        (
            f"{random.choice(('Denies', 'No', 'Negative for'))} {some(_SYMPTOMS)}.",
            f"{random.choice(('No', 'No evidence of', 'There is no'))} {some(_SIGNS)}.",
            f"No history of {some(_DISEASES)}.",
            f"Family history: {relative} {random.choice(('had', 'died of', 'with'))} {random.choice(_DISEASES)}.",
            random.choice(_ROUTINE),
        )
    )
