"""Cut a case report in two: its opening (history, presentation, first findings) and its hospital course.

These are the rules that made the `text` of the labelled cases, so unlabelled reports are cut alike.
"""

import re

from clinexplore.notes.lexicon import age_form

MIN_WORDS, MAX_WORDS = 15, 350  # length of the opening


def rx(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen "
    "fourteen fifteen sixteen seventeen eighteen nineteen"
).split()
ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
).split()
NUMBER_WORDS = {w: i + 1 for words in (CARDINALS, ORDINALS) for i, w in enumerate(words)}
for tens, stem in enumerate("twent thirt fort fift sixt sevent eight ninet".split(), start=2):
    NUMBER_WORDS[stem + "y"] = NUMBER_WORDS[stem + "ieth"] = tens * 10
WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))

SENTENCE_END = re.compile(
    r"(?<!\bFig\.)(?<!\bDr\.)(?<!\bMr\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\bSt\.)(?<!\bvs\.)(?<!\bNo\.)"
    r"(?<=[.!?])\s+(?=[A-Z0-9“\"(])|\s*\n\s*"
)
AGE = rx(age_form("report_opening"))
ADMITTED = rx(
    r"\b(?:admitted|hospitali[sz]ed|(?:on|upon|at) (?:admission|arrival))\b"
    r"|\b(?:present|brought|came|arriv|transferr|referr|taken|sent|attend|visit|went|seen"
    r"|rushed|transport|consult|report)\w*\b[^.]{0,60}?"
    r"\b(?:hospital|emergency|(?-i:ED|ER|ICU|A&E)|intensive care|casualty|trauma cent|ward)"
)
PRESENTED = rx(r"\b(?:presented|presents|presenting|referred|consulted|came|visited|complain\w+|attended)\b")
HISTORY = rx(
    r"\b(?:history|ago|previously|earlier|prior|before|in the past|had been|had undergone|known"
    r"|home medications?|medications included|denied|denies|since)\b"
)
# Never allowed in `text`, whatever the context.
OUTCOME_WORD = rx(
    r"\b(?:died|dies|dying|dead|death|deaths|deceased|demise|expired?|succumb\w*|passed away"
    r"|fatal\w*|lethal|mortality|autops\w+|post-?\s?mortem|surviv\w+|discharged|hospice"
    r"|palliat\w+|comfort (?:care|measures)|uneventful\w*|prognosis|unfortunately"
    r"|(?:at|on|upon|after|before|to|until|hospital) discharge|(?:hospital|length of) stay"
    r"|organ don\w+|life support|next of kin|do.not.resuscitate)\b"
)
# Time has moved on since the admission.
TIME_PASSES = rx(
    r"\b(?:post-?\s?operative\w*|intra-?\s?operative\w*|(?-i:POD)|hospital (?:day|course)"
    r"|(?:on|by|at) (?:the )?day \d+|(?:next|following) (?:few |\w+ )?(?:days?|morning|hours|weeks?)"
    r"|(?:hours?|h|days?|weeks?|months?|minutes) (?:later|(?:after|of|into|post|following)[- ]"
    r"(?:the |his |her )?(?:hospital )?(?:admission|hospitali[sz]ation|arrival|stay))"
    r"|(?:during|throughout) (?:the |his |her |this )?(?:course|hospital\w*|admission|stay)"
    r"|(?:after|following) (?:the |his |her )?(?:admission|hospitali[sz]ation)"
    rf"|on the (?:{WORD}|\d+\w\w) (?:hospital )?day|overnight)\b"
)
# Treatment or its result, once the patient has presented.
COURSE = rx(
    r"\b(?:treat\w+|therapy|started|initiat\w+|commenced|administ\w+|given|receiv\w+|prescribed"
    r"|underwent|operat(?:ed|ion|ing|ive)|surgery|surgical\w*|procedure|\w+(?:ectomy|otomy|plasty|ostomy)"
    r"|resect\w+|excis\w+|incision|an(?:a)?esthesia|intubat\w+|extubat\w+|transfus\w+|infus\w+"
    r"|resuscitat\w+|managed|management|placed|inserted|implanted|decided|decision|planned|scheduled"
    r"|consent|improv\w+|deteriorat\w+|worsened|resolved|recover\w+|subsequent\w*|despite|eventually"
    r"|finally|ultimately|later|thereafter|repeat\w*|follow[- ]up|biops\w+|histo(?:patho)?log\w+"
    r"|patholog(?:y|ical exam\w+)|immunohisto\w+|grew|transferred|empiric\w*|required|requiring"
    r"|pre-?operative\w*|intervention|developed|became|continued|remained|antibiotics?)\b"
)
RELATIVE = rx(
    r"\b(?:father|mother|brothers?|sisters?|siblings?|parents?|grand\w+|uncles?|aunts?|cousins?"
    r"|sons?|daughters?|wife|husband|relatives?|family history|family members?|twins?|donor|friend)\b"
)
DISCHARGE = rx(
    r"\b(?:was|were|been|being|be|is|got|and|then|patient|he|she)(?: \w+ly| then| later| thus| therefore)? discharged\b"
    r"|\bdischarged (?:home|to|on|from|in|after|with)\b|\b(?:left|leave) (?:the |our )?hospital\b"
    r"|\b(?:went|sent|returned) (?:back )?home\b|\breleased from (?:the )?hospital"
    r"|\b(?:after|at|upon|on|since|following|before|until|prior to|time of|day of) "
    r"(?:his |her |the |hospital )?discharge\b"
)


def sentences(text: str) -> list[str]:
    return [s.strip() for s in SENTENCE_END.split(text) if s.strip()]


def cut(parts: list[str]) -> tuple[list[str], list[str]]:
    """Return (opening sentences, later sentences)."""
    opening: list[str] = []
    words, presented = 0, False
    for i, s in enumerate(parts):
        if OUTCOME_WORD.search(s):
            if RELATIVE.search(s) and not DISCHARGE.search(s):
                continue  # family history: leave it out and read on
            return opening, parts[i:]
        presents = bool(ADMITTED.search(s) or PRESENTED.search(s))
        treatment = presented and COURSE.search(s) and not HISTORY.search(s)
        words += len(s.split())
        # "Two days later she was admitted" is still history if it is the first presentation.
        timed = re.sub(r"\blater\b", "", s) if presents and not presented else s
        if TIME_PASSES.search(timed) or treatment or words > MAX_WORDS:
            return opening, parts[i:]
        if i >= 4 and not presented and not presents and COURSE.search(s) and not HISTORY.search(s):
            return opening, parts[i:]  # no presentation is stated and treatment has begun
        opening.append(s)
        presented = presented or presents
    return opening, []


def opening_and_course(report: str) -> tuple[str, str] | None:
    """None where the report does not open with a patient, or one of the two parts is missing."""
    parts = sentences(report)
    start = next((i for i, s in enumerate(parts[:3]) if AGE.search(s)), None)
    if start is None:
        return None
    opening, course = (" ".join(part) for part in cut(parts[start:]))
    return (opening, course) if course and len(opening.split()) >= MIN_WORDS else None
