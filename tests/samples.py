"""Synthetic documents: some as programs saved them, and small ones made to order."""

import io
import json
import zipfile
import zlib
from base64 import b64encode
from pathlib import Path

SAMPLES = Path(__file__).parent / "data" / "documents"
CONTROL = (SAMPLES / "control.synthetic.txt").read_text(encoding="utf-8")


def sample(name):
    stem, suffix = name.split(".")
    return (SAMPLES / f"{stem}.synthetic.{suffix}").read_bytes()


def encoded(content):
    return b64encode(content.encode() if isinstance(content, str) else content).decode()


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def word(body, prolog=""):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return zipped({"word/document.xml": f'{prolog}<document xmlns="{namespace}"><body>{body}</body></document>'})


def pdf(*pages, answer=""):
    """Each page is given as its content stream. `answer` is typed into a form field, 680 points up."""

    def stream(content, entries=""):
        packed = zlib.compress(content.encode()).decode("latin-1")
        return f"<</Length {len(packed)}/Filter/FlateDecode{entries}>>stream\n{packed}\nendstream"

    fonts = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    field = "/Annots[<</Subtype/Widget/FT/Tx/F 4/Rect[200 678 400 692]/AP<</N 3 0 R>>>>]" * bool(answer)
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    objects.append(stream(f"BT /F 12 Tf 0 2 Td ({answer}) Tj ET", f"/Subtype/Form/BBox[0 0 200 14]{fonts}"))
    for page in pages:
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects += [f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{fonts}{field}{contents}>>", stream(page)]
    body = "".join(f"{number} 0 obj\n{own}\nendobj\n" for number, own in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


def printed(*lines):
    return "BT /F 12 Tf 20 TL 50 700 Td " + " T* ".join(f"({line}) Tj" for line in lines) + " ET "


def cda(*sections, body=None):
    components = "".join(f"<component><section>{section}</section></component>" for section in sections)
    body = body or f"<structuredBody>{components}</structuredBody>"
    return f'<ClinicalDocument xmlns="urn:hl7-org:v3"><component>{body}</component></ClinicalDocument>'


def hl7(*segments, end="\r"):
    return end.join(["MSH|^~\\&|A|B|C|D|20300101||ORU^R01|1|P|2.5", "PID|1||7||Quimby^Ann", *segments, ""])


def attachment(content, type="text/plain"):
    return {"contentType": type, "data": encoded(content)}


def reference(*attachments, **fields):
    return {"resourceType": "DocumentReference", "content": [{"attachment": own} for own in attachments]} | fields


def bundle(*resources, type="searchset"):
    return json.dumps({"resourceType": "Bundle", "type": type, "entry": [{"resource": own} for own in resources]})
