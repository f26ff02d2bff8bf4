"""What to say about bytes that can't be read as text. Only the message depends on what they look like."""

import codecs

from pca_cli.errors import EncodingError, PcaError
from pca_cli.formats import refuse_by_start, type_by_start

_NAMED_FORMATS = {
    b"PK\x03\x04": "a zip archive or a workbook (.zip, .xlsx, .xlsb or .ods)",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"\x1f\x8b": "compressed (.gz)",
    b"BZh": "compressed (.bz2)",
    b"\xfd7zXZ": "compressed (.xz)",
    b"\x28\xb5\x2f\xfd": "compressed (.zst)",
}
_UNICODE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def not_text(name: str, line: int, encoding: str, problem: str, start: bytes) -> PcaError:
    """Return the error for undecodable input. `start` holds the input's first bytes, as they were before decoding."""
    refuse_by_start(name, start)
    start = start[:400]
    kind = next((kind for signature, kind in _NAMED_FORMATS.items() if start.startswith(signature)), None)
    if binary := type_by_start(start):
        kind = f"{binary.format.value} ({binary.suffix})"
    if kind:
        return PcaError(f"{name} is not text: it is {kind}.\nRead it from a file whose name ends that way.")
    likely = next((codec for mark, codec in _UNICODE_MARKS.items() if start.startswith(mark)), None)
    even, odd = start[::2].count(0), start[1::2].count(0)
    if likely is None and max(even, odd) > max(len(start) // 4, 10 * min(even, odd)):
        likely = "utf-16-be" if even > odd else "utf-16-le"
    if likely is None and even + odd:
        return PcaError(f"{name} is not text, or a format that pca knows by its name.\nSave the table as CSV.")
    tried = codecs.lookup(encoding).name
    others = [likely] if likely else ["utf-8", "latin-1", "cp1252"]
    others = [f"--encoding {other}" for other in others if codecs.lookup(other).name != tried]
    fix = f"Say how it was saved, such as {' or '.join(others)}." if others else "Is it damaged or cut short?"
    return EncodingError(f"{name}, line {line}: the text is not {encoding} ({problem}).\n{fix}")
