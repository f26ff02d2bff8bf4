"""JSON Lines: one object for each row."""

import io
import json
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from pca_cli.values.text import RAW_JSON, as_text, is_number_list
from pca_cli.write.writers.base import OutputBlock, frame_of
from pca_cli.write.writers.text import EncodedText


class JsonLines(NamedTuple):
    precision: int | None

    def header(self, names: Sequence[str], from_input: Sequence[int]) -> EncodedText:
        return EncodedText(b"")

    def rows(self, names: Sequence[str], block: OutputBlock) -> EncodedText:
        if not len(block.numbers):
            return EncodedText(b"")
        frame = block._replace(kept=list(map(_in_json_type, block.kept))).frame(self.precision)
        if RAW_JSON in frame.dtypes:
            return EncodedText(_with_raw_values(names, frame))
        frame.columns = list(names)
        text = io.BytesIO()
        frame.write_ndjson(text)
        return EncodedText(text.getvalue())


def _in_json_type(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_decimal():  # its digits are a JSON number already, but Polars would put them in quotes
        return column.cast(pl.String).to_frame().to_struct().struct.rename_fields(list(RAW_JSON.to_schema()))
    return column if _is_json_type(dtype) else as_text(column)


def _is_json_type(dtype: pl.DataType) -> bool:
    if isinstance(dtype, pl.Struct):
        return all(_is_json_type(field.dtype) for field in dtype.fields)  # type: ignore[arg-type]
    if isinstance(dtype, pl.Map):
        return dtype.key == pl.String and _is_json_type(dtype.value)  # type: ignore[arg-type]
    if isinstance(dtype, pl.List | pl.Array):
        return is_number_list(dtype) or _is_json_type(dtype.inner)  # type: ignore[arg-type]
    return dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Null)


def _with_raw_values(names: Sequence[str], frame: pl.DataFrame) -> bytes:
    members = []
    for name, column in zip(names, frame, strict=True):
        if column.dtype == RAW_JSON:
            values = column.struct.unnest().to_series().fill_null("null")
        else:
            values = frame_of([column]).to_struct().struct.json_encode().str.strip_prefix('{"0":').str.strip_suffix("}")
        members.append(json.dumps(name, ensure_ascii=False) + ":" + values)
    rows = frame_of(members).select(pl.concat_str(pl.all(), separator=",")).to_series()
    return ("{" + "}\n{".join(rows) + "}\n").encode()
