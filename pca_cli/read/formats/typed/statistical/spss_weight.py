"""The weight variable of an SPSS file, which pyreadstat doesn't report."""

import os
import struct
from typing import BinaryIO

_HEADER_BYTES = 176
_LAYOUT_CODE_AT, _WEIGHT_INDEX_AT = 64, 76
_VARIABLE_RECORD, _NUMERIC = 2, 0


def weight_position(file: BinaryIO) -> int | None:
    """Return the position of the WEIGHT BY variable among the numeric variables, or None if the file is unweighted.

    The header gives the number of its variable record. Text takes a record for every 8 bytes, so records are counted.
    """
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    order = "<" if struct.unpack_from("<i", header, _LAYOUT_CODE_AT)[0] in (2, 3) else ">"
    (weight_record,) = struct.unpack_from(f"{order}i", header, _WEIGHT_INDEX_AT)
    numeric_variables = 0
    for record in range(1, weight_record + 1):
        record_type, width, has_label, missing_values = struct.unpack(f"{order}4i16x", file.read(32))
        if record_type != _VARIABLE_RECORD:
            break
        if width == _NUMERIC:
            if record == weight_record:
                return numeric_variables
            numeric_variables += 1
        if has_label:
            (length,) = struct.unpack(f"{order}I", file.read(4))
            file.seek(length + -length % 4, os.SEEK_CUR)
        file.seek(8 * abs(missing_values), os.SEEK_CUR)
    return None
