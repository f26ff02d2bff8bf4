"""JSON as pca writes it, for models and summaries."""

from collections.abc import Mapping
from typing import Any

import msgspec

_ENCODER = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())


def as_json(content: Mapping[str, Any]) -> bytes:
    """Encode JSON with one field a line. A float gets the shortest form that reads back the same, and NaN is null."""
    members = (b'  "%s": %s' % (name.encode(), _ENCODER.encode(value)) for name, value in content.items())
    return b"{\n" + b",\n".join(members) + b"\n}\n"
