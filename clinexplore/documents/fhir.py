"""The note in a FHIR DocumentReference, DiagnosticReport or Composition, written as JSON."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from clinexplore.documents.html import html_text
from clinexplore.errors import InputError

Resource = dict[str, Any]

NOTE_TYPES = ("DocumentReference", "DiagnosticReport", "Composition")
_PREFERRED = ("text/plain", "html", "rtf", "word", "xml", "pdf")  # among the forms of one note
_SHORTEST_NOTE = 200  # characters; less may only point to another attachment
_MOST_NEW = 0.1  # the share of its words that may be new in what is the same text again


def fhir_text(markup: str, read_base64: Callable[[str], str], peek_base64: Callable[[str], str]) -> str:
    resource, end = json.JSONDecoder(strict=False).raw_decode(markup)
    if markup[end:].lstrip().startswith("{"):
        raise InputError("This is FHIR NDJSON, with a resource on each line. Give it as a table, to `score`.")
    if markup[end:].strip():
        raise ValueError("something follows the resource")
    notes = list(find_notes(resource))
    if len(notes) > 1:
        raise InputError(f"The FHIR Bundle holds {len(notes):,} notes. Give one at a time, or give it to `score`.")
    if not notes:
        raise InputError(f"The FHIR resource holds no note: no {', '.join(NOTE_TYPES[:2])} or Composition with text.")
    note = notes[0]
    if note.get("status") == "entered-in-error" or note.get("docStatus") == "entered-in-error":
        raise InputError("The FHIR note is marked as entered in error.")
    if attachments := _attachments(note):
        return "\n\n".join(map(read_base64, _distinct_parts(attachments, peek_base64)))
    if note.get("section"):
        return _composition_text(note)
    narrative, conclusion = _narrative(note), note.get("conclusion", "")
    return narrative if conclusion in narrative else f"{narrative}\n\n{conclusion}"


def find_notes(resource: Resource | list[Resource]) -> Iterator[Resource]:
    """Each holds the data of any attachment that is elsewhere in the Bundle."""
    if isinstance(resource, list):
        resource = {"entry": [{"resource": own} for own in resource]}
    entries = resource.get("entry") or [{"resource": resource}]
    found = [entry for entry in entries if "resource" in entry]
    binaries = _binaries([entry["resource"] for entry in found], "Binary/")
    binaries |= {e["fullUrl"]: e["resource"] for e in found if "fullUrl" in e and "data" in e["resource"]}
    for own in (entry["resource"] for entry in (found[:1] if resource.get("type") == "document" else found)):
        if own.get("resourceType") == "Bundle" and own is not resource:
            yield from find_notes(own)
        elif own.get("resourceType") in NOTE_TYPES and (own is resource or _has_text(own)):
            contained = _binaries(own.get("contained", []), "#")
            for attachment in _attachments(own):
                if binary := contained.get(attachment.get("url")) or binaries.get(attachment.get("url")):
                    attachment.setdefault("data", binary.get("data"))
            yield own


def _binaries(resources: list[Resource], prefix: str) -> dict[Any, Resource]:
    return {f"{prefix}{own.get('id')}": own for own in resources if own.get("resourceType") == "Binary"}


def _has_text(resource: Resource) -> bool:
    """A report of laboratory results is not a note."""
    return any(resource.get(key) for key in ("content", "presentedForm", "section", "conclusion", "text"))


def _attachments(note: Resource) -> list[Resource]:
    return [content["attachment"] for content in note.get("content", [])] + note.get("presentedForm", [])


def _distinct_parts(attachments: list[Resource], peek_base64: Callable[[str], str]) -> list[str]:
    """Attachments of one type are a note's parts. Those of another type are often, not always, the same note again."""
    forms: dict[str, list[str]] = {}
    for attachment in attachments:
        forms.setdefault(attachment.get("contentType", "").lower(), []).append(attachment.get("data", ""))
    whole = [type for type, parts in forms.items() if all(parts)]
    if not whole:
        raise InputError("The FHIR note's attachment is only a URL, which is never fetched. Export it with its data.")
    known = list(dict.fromkeys(type for name in _PREFERRED for type in forms if name in type))
    if len(known) < 2:
        return forms[next((type for type in known if type in whole), whole[0])]
    texts: dict[str, str] = {}
    for type in known:
        with suppress(InputError):
            if all(forms[type]):
                texts[type] = "\n".join(map(peek_base64, forms[type]))
    if len(texts) < len(known) and max(map(len, texts.values()), default=0) < _SHORTEST_NOTE:
        raise InputError("The FHIR note may be in an attachment that is only a URL or cannot be read. Give it as text.")
    return [part for type in _distinct(texts) for part in forms[type]]


def _distinct(texts: dict[str, str]) -> list[str]:
    """The keys of those that no other repeats. Of two that repeat each other, the first stays."""
    if len(texts) > len(_PREFERRED):
        raise InputError("The FHIR note has attachments of too many types. Give one at a time.")
    words = {key: Counter(re.findall(r"\w+", text.lower())) for key, text in texts.items()}

    def is_within(key: str, other: str) -> bool:
        return (words[key] - words[other]).total() <= _MOST_NEW * words[key].total()

    kept: list[str] = []
    for key in texts:
        if not any(is_within(key, other) for other in kept):
            kept = [*(other for other in kept if not is_within(other, key)), key]
    return kept


def _composition_text(note: Resource) -> str:
    """Its own narrative may hold the note, or only be a generated heading for sections that do."""
    sections = list(_sections(note))
    texts = {"sections": "\n\n".join(f"{_title(section)}\n{_narrative(section)}" for section in sections)}
    told = [bool(_narrative(section)) for section in sections if not section.get("section")]
    if not all(told) or note.get("text", {}).get("status") != "generated":
        texts["own"] = _narrative(note)
    if not texts.get("own") and not any(map(_narrative, sections)):
        raise InputError("The FHIR Composition has only titles and coded entries, and no text.")
    return "\n\n".join(texts[key] for key in reversed(_distinct(texts)))


def _sections(parent: Resource) -> Iterator[Resource]:
    for section in parent.get("section", []):
        yield section
        yield from _sections(section)


def _title(section: Resource) -> str:
    code = section.get("code", {})
    return str(section.get("title") or code.get("text") or (code.get("coding") or [{}])[0].get("display", ""))


def _narrative(element: Resource) -> str:
    return html_text(div) if (div := element.get("text", {}).get("div")) else ""
