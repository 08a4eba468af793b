"""The note in a FHIR DocumentReference, DiagnosticReport or Composition, written as JSON."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from clinexplore.documents.html import html_text
from clinexplore.errors import InputError

Resource = dict[str, Any]

NOTE_TYPES = ("DocumentReference", "DiagnosticReport", "Composition")
_PREFERRED = ("text/plain", "html", "rtf", "word", "xml", "pdf")  # among the forms of one note


def fhir_text(markup: str, read_base64: Callable[[str], str]) -> str:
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
        return "\n\n".join(map(read_base64, _best_form(attachments)))
    if note.get("section"):
        return "\n\n".join(_sections(note))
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


def _best_form(attachments: list[Resource]) -> list[str]:
    """Attachments of one type are a note's parts, and those of another type are the same note again."""
    forms: dict[str, list[str]] = {}
    for attachment in attachments:
        forms.setdefault(attachment.get("contentType", "").lower(), []).append(attachment.get("data", ""))
    whole = [type for type, parts in forms.items() if all(parts)]
    if not whole:
        raise InputError("The FHIR note's attachment is only a URL, which is never fetched. Export it with its data.")
    return forms[next((type for name in _PREFERRED for type in whole if name in type), whole[0])]


def _sections(parent: Resource) -> Iterator[str]:
    for section in parent.get("section", []):
        code = section.get("code", {})
        title = section.get("title") or code.get("text") or (code.get("coding") or [{}])[0].get("display", "")
        yield f"{title}\n{_narrative(section)}"
        yield from _sections(section)


def _narrative(element: Resource) -> str:
    return html_text(div) if (div := element.get("text", {}).get("div")) else ""
