"""The length of stay that a case report's discharge sentence states."""

import re

from training.data.open_sets.openings import NUMBER_WORDS, WORD, rx

MAX_LOS_DAYS = 180

NUMBER_IN_WORDS = rx(rf"\b({WORD})(?:(?<=ty)[- ]({WORD}))?\b")
N = r"(?<![\d.\-–/])(\d{1,3})(?![\d.]\d)"
SPAN = N + r"[- ](?:more |full )?(days?|weeks?|months?|hours?|h|d)\b"
DAY_N = r"day,? (?:number |no\.? ?|#|\+)?\(?" + N + "()"
STAY = r"(?:in-?patient |hospital |in-hospital )?(?:admission|hospitali[sz]ation|hospital stay|stay)"
SURGERY = (
    r"(?:the |his |her )?(?:\w+ )?(?:surgery|operation|procedure|intervention|"
    r"\w+(?:ectomy|otomy|plasty)|transplant\w*|delivery|repair|resection)"
)
LOS_RULES = [
    (anchor, re.compile(pattern))
    for anchor, pattern in [
        (
            "admission",
            rf"{SPAN} (?:after|following|from|since|post)[- ](?:the |his |her |initial |hospital )*"
            r"(?:admission|hospitali[sz]ation|presentation|being admitted|arrival)",
        ),
        ("admission", rf"{SPAN} (?:of |in |as an )?(?:the |his |her |our |total )?(?:{STAY}|hospital\b|inpatient)"),
        ("admission", rf"(?:hospital|hospitali[sz]ation|admission) {DAY_N}"),
        ("admission", rf"{DAY_N} (?:of|after|post|from)[- ](?:the |his |her )?{STAY}"),
        ("admission", rf"{N} (?:hospital (day)|day (?:of|after|from|post)[- ](?:the |his |her )?{STAY})"),
        ("admission", rf"(?:{STAY} (?:of|was|for|lasted)|hospitali[sz]ed for|in (?:the )?hospital for) {SPAN}"),
        ("surgery", rf"(?:postoperative {DAY_N})"),
        ("surgery", rf"\bpod[ #-]*{N}()"),
        ("surgery", rf"postoperative day \(pod\) {N}()"),
        ("surgery", rf"{N} (?:postoperative (day)|pod\b)"),
        ("surgery", rf"{SPAN} (?:postoperative|post-?operatively|(?:after|following|post)[- ]{SURGERY})"),
        ("surgery", rf"{DAY_N} (?:postoperative|post-?operatively|(?:after|following|of|post)[- ]{SURGERY})"),
        ("unstated", rf"\b(?:on|at|by) (?:the )?{DAY_N}\b(?! (?:of|after|post|following|from))"),
        ("unstated", rf"\bon (?:the )?{N} (day)\b(?! (?:of|after|post|following|from|course))"),
    ]
]
# These count from whatever was last mentioned, so they need a course with no other dates.
RELATIVE_LOS = [
    re.compile(pattern)
    for pattern in [
        rf"(?:discharged|home|hospital)(?: [a-z]+){{0,5}} (?:after|within) {SPAN}"
        r"(?! (?:of|after|post|with|on|following|from|course))",
        rf"^after {SPAN},? (?:the patient|he|she) was discharged",
        rf"(?:discharged|home|hospital)(?: [a-z]+){{0,5}} {SPAN} later",
        rf"^{SPAN} later,? (?:the patient|he|she) was discharged",
    ]
]
NEXT_DAY = re.compile(r"(?:discharged|home)(?: [a-z]+){0,4} (?:next|following) (?:day|morning)")
AFTER_DISCHARGE = re.compile(
    r"follow(?:ed)?[- ]?up|\bre-?admi|\breturned (?!home)|\b(?:was|were) (?:seen|removed|reviewed)"
    r"|\band (?:at|on|remain\w+|has|had)\b|;|\bbut\b|\bhowever\b"
)
ELAPSED = re.compile(
    r"\b(?:(?:hours?|h|days?|weeks?) (?:later|after)|after (?:\w+ )?\d+ (?:days?|weeks?|h)|day \d+|\d+ (?:\w+ )?day\b"
    r"|(?:next|following) (?:\w+ )?(?:days?|morning|weeks?)|pod\b|for \d+ (?:days|weeks))"
)
DAY_MENTION = re.compile(rf"(?:day|pod) {N}|\bthe {N} (?:\w+ )?day\b|{N} days (?:later|after)|after {N} days")
DAYS_PER = {"w": 7, "m": 30, "h": 1 / 24}


def with_digits(sentence: str) -> str:
    """Lower-case, with 'twenty-first' and '21st' both as '21'."""
    s = NUMBER_IN_WORDS.sub(lambda m: str(sum(NUMBER_WORDS[w] for w in m.groups() if w)), sentence.lower())
    s = re.sub(r"(\d) ?(?:st|nd|rd|th)\b", r"\1", s)
    s = s.replace("half a month", "15 days")
    s = re.sub(r"(?<!twice )(?<!once )(?<!times )\b(?:a|1) (day|week|month)\b", r"1 \1", s)
    return re.sub(r"\bpost[- ]?(?:operative|operation|surgical|surgery|op)\b", "postoperative", s)


def to_days(match: re.Match[str]) -> float:
    return round(int(match[1]) * DAYS_PER.get((match[2] or "d")[0], 1), 2)


def length_of_stay(sentence: str, course: list[str]) -> tuple[float | None, str | None]:
    """Return (days, anchor) as the discharge sentence states them, or (None, None)."""
    s = with_digits(sentence)
    verb = re.search(r"discharged|(?:left|leave) (?:the |our )?hospital|(?:went|sent|returned) (?:back )?home", s)
    if not verb or re.search(r"\d ?(?:to|or|-|–) ?\d+ (?:days|weeks)", s):
        return None, None
    end = AFTER_DISCHARGE.search(s, verb.end())
    s = s[: end.start()] if end else s
    earlier = with_digits(" ".join(course))
    found = [(anchor, m) for anchor, rule in LOS_RULES for m in rule.finditer(s)]
    after = [f for f in found if 0 <= f[1].start() - verb.start() <= 110]
    # A date before the verb counts only if no other event stands between the two.
    before = [
        f
        for f in found
        if f[1].end() <= verb.start()
        and not re.search(r"\b(?:and|then|after\w*|before|was \w+ed)\b.", s[f[1].end() : verb.start()])
        and not ELAPSED.search(s, verb.end())
    ]
    days: float | None = None
    anchor = None
    if after or before:
        anchor, match = (after or before)[0]
        days = to_days(match)
    elif not ELAPSED.search(earlier + " " + re.sub(r"^after .{0,12}|^.{0,16} later", "", s[: verb.start()])):
        relative = next(filter(None, (rule.search(s) for rule in RELATIVE_LOS)), None)
        days = to_days(relative) if relative else 1 if NEXT_DAY.search(s) else None
        anchor = "unstated"
    if days is None or days > MAX_LOS_DAYS:
        return None, None
    # The course must not already have run past the stated day.
    reached = [int(next(filter(None, m.groups()))) for m in DAY_MENTION.finditer(earlier)]
    reached += [7 * int(n) for n in re.findall(r"(\d+) weeks? (?:later|after)", earlier)]
    if max(reached, default=0) > days:
        return None, None
    return days, anchor
