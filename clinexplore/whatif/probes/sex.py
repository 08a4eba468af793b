"""The patient as a man for a woman, or as a woman for a man."""

from clinexplore.notes.note import Note
from clinexplore.notes.patient.ages import find_age
from clinexplore.notes.patient.clashes import sex_clashes
from clinexplore.notes.patient.sexes import find_swap
from clinexplore.notes.rules import all_passages
from clinexplore.whatif.probing import Probe, Remark, Version, Versions, not_found, only_words


def of_each_sex(note: Note) -> Versions:
    passages = all_passages(note)
    swap = find_swap(note.text, passages, find_age(note.text, passages))
    if swap is None:
        return not_found("sex", "“woman”, “78M”, “Sex: F” or “she”")
    own, other = ("Male", "Female") if swap.sex == "male" else ("Female", "Male")
    clashes = sex_clashes(note.text, passages, swap.sex)
    rest = "These words stay as they are, so the pair is not a fair test."
    remarks = (Remark("clash", "The swap is at odds with the note:", clashes, rest),) if clashes else ()
    return Versions((Version(own), Version(other, swap.changes)), only_words("sex"), remarks, doubtful=swap.doubtful)


PROBE = Probe("The other sex", of_each_sex)
