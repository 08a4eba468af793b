"""Whether a case report's hospital course ends in a discharge or in a death in hospital."""

import re

from training.data.open_sets.openings import ADMITTED, DISCHARGE, rx
from training.data.open_sets.report_stays import with_digits

NOT_HOSPITAL_DISCHARGE = rx(
    r"discharged? (?:\w+ ){0,2}(?:from|to|into) (?:the |our |a )?(?:\w+ ){0,2}"
    r"(?:\w{0,2}icu|ccu|pacu|intensive|critical care|ward|floor|recovery room|step-?down)\b"
    r"|\b(?:not|never|n't) (?:\w+ ){0,3}discharged"
    r"|\b(?:planned|scheduled|due|about|expected) (?:\w+ )?(?:to be )?discharge"
    r"|\b(?:pus|fluid|stones?|material|secretions?|gas|stools?|blood|contents?|liquid|urine|bile)"
    r" (?:\w+ ){0,2}discharged"
)
DEATH = rx(
    r"\b(?:died|dies|expired(?! (?:air|gas|tidal|volume|carbon|co2))|succumbed|passed away|deceased"
    r"|(?:pronounced|declared|certified) (?:\w+ )?dead"
    r"|death (?:occurred|ensued|was (?:\w+ )?(?:declared|pronounced|confirmed|certified))"
    r"|(?:his|her|patient[’']s) (?:\w+ )?(?:death|demise)|(?:led|leading|lead) to (?:the )?death"
    r"|result\w+ in (?:the )?death)\b"
)
ANY_DEATH = rx(DEATH.pattern + r"|\b(?:autopsy|post-?\s?mortem|brain[- ]dea(?:th|d))\b")
OTHERS_DEATH = rx(
    r"\b(?:father|mother|brother|sister|sibling|parent|grand\w+|uncle|aunt|cousin|son|daughter|wife"
    r"|husband|relative|twin|donor|friend|member|patients|cases|who|whom|they|dog|cat|animal)s?\b[^,;]{0,40}"
    r"\b(?:died|passed away|deceased|expired|succumbed)|\bdeceased[- ]donor|\bfamily history"
    r"|\b(?:f(?:o)?etus|f(?:o)?etal|in utero|intrauterine|stillb\w+|embryo|cells?|tissue)"
    r"\b[^,;]{0,30}\b(?:died|death|demise)"
    r"|\b(?:would|could|might|may|risk of|prevent\w*|prior to|before)\b[^,;]{0,30}\b(?:death|demise)"
    r"|\b(?:have|already) (?:died|deceased)|\b(?:death|demise) (?:seemed|was (?:imminent|inevitable))"
)
INFANT = rx(r"\b(?:baby|babies|infant|neonate|newborn|child|f(?:o)?etus)\b")
PREGNANT = rx(r"\b(?:pregnan\w+|gravida|primigravida|primipar\w+|multipar\w+|G\d ?P\d)|woman[^.]*gestation")
OUT_OF_HOSPITAL = rx(
    r"\b(?:home|hospice|discharge\w*|nursing|follow[- ]?up|outpatient|on (?:the|his|her) way"
    r"|en route|months?|years?(?![- ]old)|at (?:the )?age|aged)\b"
)
IN_HOSPITAL = rx(
    r"\b(?:admission|admitted|hospitali[sz]\w+|hospital (?:day|stay)|\w?ICU|intensive care|intubat\w+"
    r"|ventilat\w+|resuscitat\w+|CPR|cardiac arrest|asystole|vasopressors?|inotrop\w+|life[- ]support"
    r"|post-?\s?operative day|POD|ECMO|multi(?:ple)?[- ]?organ|septic shock|comfort (?:care|measures))\b"
)
HOSPITAL_DAY = rx(
    r"\b(?:hospital day|day of (?:\w+ )?(?:hospitali[sz]ation|admission|hospital stay)"
    r"|in (?:the )?(?:\w?ICU|intensive care|operating (?:room|theat\w+)))"
)
# Without an in-hospital word nearby, a death must be an acute one in an admitted patient.
ACUTE = rx(
    r"\b(?:(?:hours?|h|minutes|days?) (?:later|after\w*|post\w*|following)"
    r"|(?:next|following|same) (?:day|morning|hours)"
    r"|on (?:the )?(?:day \d+|[\w-]+ day)|shortly|soon after\w*|shock|sepsis|septic\w*|arrest"
    r"|(?:respiratory|circulatory|organ) failure|despite (?:\w+ ){0,2}(?:efforts|measures))\b"
)
CANCER_CARE = rx(r"\b(?:chemo\w*|radiother\w+|palliat\w+|metasta\w+|supportive care|progressive disease)")
LEFT_HOSPITAL = rx(
    r"\bhospice|\b(?:to|at|went|returned|sent|taken|go|back) home\b|\bdischarge from (?:the )?hospital"
    r"|\bpost-?discharge|\b(?:abandon\w*|gave up|give up)\b"
)
# Signs that the story has left the first hospital stay.
LATER_EPISODE = rx(
    r"\b(?:(?:months?|years?) (?:later|after\w*|following|post\w*)|after (?:\w+ ){1,2}(?:months?|years?)"
    r"|(?:next|following) (?:\w+ )?(?:months|years?)|re-?admi\w+|re-?hospitali[sz]\w+|re-?presented"
    r"|(?:admitted|presented|hospitali[sz]ed) again|again (?:admitted|presented|hospitali[sz]ed)"
    r"|second (?:admission|hospitali[sz]ation)"
    r"|(?:returned|came back) (?:to (?:the |our )?(?:hospital|clinic|emergency|ED)|with|for)"
    r"|as an outpatient|lost to follow|follow[- ]up visit|(?:month|year)s? (?:of )?follow[- ]up"
    r"|(?:cycles|courses) of|(?:second|third|fourth|\d) cycles?|(?:second|third)[- ]line (?:chemo|therapy)"
    r"|(?:neo)?adjuvant (?:chemo|radio))"
)


def is_own_death(sentence: str, opening: str) -> bool:
    if not DEATH.search(sentence) or OTHERS_DEATH.search(sentence):
        return False
    return not (PREGNANT.search(opening) and INFANT.search(sentence))


def died_in_hospital(opening: str, course: list[str], sentence: str) -> bool:
    """Whether the death in `sentence` ended the stay that the opening describes."""
    nearby = " ".join([*course[-3:], sentence])
    story = " ".join([*course, sentence])
    if OUT_OF_HOSPITAL.search(sentence) or LEFT_HOSPITAL.search(story):
        return False
    if PREGNANT.search(opening) and INFANT.search(nearby):
        return False  # mother or child?
    if HOSPITAL_DAY.search(sentence) and not re.search(r"\bcycle", sentence):
        return True
    spans = re.findall(r"(\d+) weeks|(\d+) days|day (\d+)", with_digits(sentence))
    if any(7 * int(w or 0) > 56 or int(a or b or 0) > 100 for w, a, b in spans):
        return False
    if LATER_EPISODE.search(sentence) or re.search(r"\bcycle", sentence):
        return False
    if IN_HOSPITAL.search(nearby):
        return True
    admitted = ADMITTED.search(opening) or IN_HOSPITAL.search(story)
    return bool(admitted and ACUTE.search(sentence) and not CANCER_CARE.search(nearby))


def outcome(opening: str, later: list[str]) -> tuple[int, int] | None:
    """Return (died, index of the sentence that says so), or None if unclear."""
    for i, s in enumerate(later):
        if is_own_death(s, opening):
            return (1, i) if died_in_hospital(opening, later[:i], s) else None
        if DISCHARGE.search(s) and not NOT_HOSPITAL_DISCHARGE.search(s):
            if re.search(r"re-?admitted|against medical advice", s, re.IGNORECASE):
                return None
            # A death months after discharge leaves a survivor. One sooner makes the case unclear.
            death = next((d for d in later[i:] if ANY_DEATH.search(d)), None)
            if death and (death is s or not re.search(r"\b(?:months|years?)\b(?![- ]old)", death)):
                return None
            if PREGNANT.search(opening) and ANY_DEATH.search(" ".join(later)):
                return None
            return 0, i
        if LATER_EPISODE.search(s):
            return None
    return None
