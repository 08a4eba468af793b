"""The text of an HL7 v2 message's observations (OBX) and comments (NTE)."""

import re
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

from clinexplore.documents.formats import PADDING
from clinexplore.errors import InputError
from clinexplore.limits import limits

_TEXT_TYPES = ("TX", "FT", "")
_VALUE_AT = {"OBX": 5, "NTE": 3}
_SEQUENCE = r"[FSTREHN]|X(?:[0-9A-Fa-f]{2})+|\.(?:br|fi|nf|ce)|\.(?:sp|in|ti|sk)[+-]?\d{0,2}"
_NO_HIGHLIGHTS = {"H": "", "N": ""}


class _Observation(NamedTuple):
    type: str
    name: str
    value: str


def hl7_text(markup: str, read_base64: Callable[[str], str]) -> str:
    message = _parse(markup)
    observations = [_observation(message, segment) for segment in message if str(segment[0]) in ("OBX", "NTE")]
    if not (kept := [observation for observation in observations if observation.type != "RP"]):
        raise InputError("The HL7 v2 message has no OBX segment with text. A link is never fetched.")
    # Where the text comes under several names, they are its headings.
    titled = len({o.name for o in kept if o.type in _TEXT_TYPES and o.name}) > 1
    parts = []
    for (type, name), group in groupby(kept, lambda observation: observation[:2]):
        values = [observation.value for observation in group]
        if type == "ED":
            parts.append(read_base64("".join(values)))
        elif type in _TEXT_TYPES or (type == "ST" and len(values) > 1):
            parts.append("\n".join([f"\n{name}:", *values] if titled and name else values))
        else:
            parts += [f"{name}: {value}" if name else value for value in values]
    return "\n".join(parts)


def _parse(markup: str) -> Any:
    import hl7

    bar, escape = re.escape(markup[3]), markup[6]
    if sum(map(markup.count, {"\r", "\n", *markup[3:6], markup[7]})) > (most := limits().characters):
        raise InputError(f"The HL7 v2 message has more fields than the limit of {most:,}.")
    segments = re.split(rf"[\r\n]\x0b?(?=[A-Z][A-Z\d]{{2}}{bar})", markup)
    names = [segment[:3] for segment in segments]
    if (count := max(names.count("MSH"), names.count("PID"))) > 1:
        raise InputError(
            f"There are {count:,} HL7 v2 messages here. Give one at a time, or a folder of them to `score`."
        )
    _check_whole(segments, markup[3])
    # The library drops an escape sequence that it does not know, as in "n\v\d", and logs the text around it.
    sequence = re.compile(f"{re.escape(escape)}(?:({_SEQUENCE}){re.escape(escape)})?")
    segments = [
        sequence.sub(lambda found: found[0] if found[1] else f"{escape}E{escape}", segment.rstrip("\r\n\x1c"))
        for segment in _standing(segments, markup[3])
    ]
    lines = (re.sub(r"\r\n?", "\n", segment) for segment in segments)
    return hl7.parse("\r".join([f"MSH{markup[3:8]}{markup[3]}", *lines]))


def _standing(segments: list[str], bar: str) -> list[str]:
    """Without the observations that are marked wrong (W) or deleted (D), and the comments on them."""
    kept, withdrawn, any_withdrawn = list[str](), False, False
    for segment in segments:
        if not segment.startswith("NTE"):
            status = "".join(segment.split(bar)[11:12]).strip(PADDING).upper()
            withdrawn = segment.startswith("OBX") and bool(re.match(r"[WD]\b", status))
            any_withdrawn |= withdrawn
        if segment.startswith(("OBX", "NTE")) and not withdrawn:
            kept.append(segment)
    if any_withdrawn and not any(segment.startswith("OBX") for segment in kept):
        raise InputError("The HL7 v2 message's text is marked as wrong or deleted (W or D in OBX-11).")
    return kept


def _check_whole(segments: list[str], bar: str) -> None:
    """The format has no end mark and no checksum, so only some damage can be told."""
    for segment in segments:
        fields = segment.rstrip(PADDING).split(bar)
        if any(re.search("[\r\n]", own) for place, own in enumerate(fields) if place != _VALUE_AT.get(fields[0])):
            raise ValueError("a line is neither a segment nor a part of a value")
    # The status follows an observation's value, unless the sender leaves it out everywhere.
    lengths = [segment.count(bar) for segment in segments if segment.startswith("OBX")]
    unended = segments[-1].startswith("OBX") and segments[-1][-1] not in "\r\n\x1c"
    if unended and lengths[-1] <= _VALUE_AT["OBX"] and set(lengths[:-1]) != {_VALUE_AT["OBX"]}:
        raise ValueError("the last value is cut short")


def _observation(message: Any, segment: Any) -> _Observation:
    def text(raw: str) -> str:
        return str(message.unescape(raw.replace(repeat, "\n"), _NO_HIGHLIGHTS))

    def label(raw: str) -> str:
        """Of a code, which is followed by its words."""
        code, _, rest = raw.partition(component)
        return text(rest.partition(component)[0] or code)

    repeat, component = message.separators[2:4]
    fields = [*map(str, segment), *[""] * 11]
    if fields[0] == "NTE":
        return _Observation("TX", "", text(fields[3]))
    type, name, value, unit, status = fields[2], label(fields[3]), fields[5], label(fields[6]), fields[11]
    if type == "ED":  # source, type, subtype, encoding and data
        *about, data = value.split(component, 4)
        is_base64 = not about or about[-1].lower() == "base64"
        return _Observation("ED" if is_base64 else "TX", name, text(data))
    if type in _TEXT_TYPES and unit and not status:
        raise InputError("The HL7 v2 message has a field separator inside its text, so a part would be lost.")
    if type in ("CE", "CWE", "CNE"):
        value = ", ".join(map(label, value.split(repeat)))
    else:
        value = text(value.replace(component, "") if type == "SN" else value)
    return _Observation(type, name, f"{value} {unit}" if unit else value)
