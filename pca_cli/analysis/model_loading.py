"""Reading a model file. msgspec checks its types, and this module checks that its parts agree."""

import operator
import os
from collections.abc import Sequence
from functools import reduce
from typing import Any

import msgspec
import numpy as np

from pca_cli.analysis.analyses.adequacy import ColumnQuality
from pca_cli.analysis.analyses.calibration import TrainingLimits, TrainingRuns
from pca_cli.analysis.analyses.order import SAVED_FINDINGS
from pca_cli.analysis.analyses.supplementary import Associations
from pca_cli.analysis.finding import Finding
from pca_cli.analysis.fit_record import FitRecord, require
from pca_cli.analysis.model import FORMAT, VERSION, Model
from pca_cli.analysis.model_migration import from_version_1, from_version_2
from pca_cli.arrays import Floats
from pca_cli.core.associations import Supplementary
from pca_cli.errors import PcaError, UsageError
from pca_cli.options import Detected, ReadOptions
from pca_cli.recipe.recipe import Recipe
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.order import STEPS
from pca_cli.recipe.steps.select import Select
from pca_cli.table import sizes
from pca_cli.table.columns import Columns
from pca_cli.table.names import Names
from pca_cli.wording import path_text, quoted

AnyStep: Any = reduce(operator.or_, STEPS)
AnyFinding: Any = reduce(operator.or_, SAVED_FINDINGS)


class StatisticsRecord(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The fields of `ColumnQuality` and of `Associations`. A model from format 1 has none of them."""

    rows: int = 0
    missing: Floats | None = None
    censored: Floats | None = None
    kmo: float | None = None
    column_kmo: Floats | None = None
    bartlett_chi2: float | None = None
    supplementary: Sequence[Supplementary] = ()

    def to_findings(self) -> list[Finding]:
        quality = ColumnQuality(**{name: getattr(self, name) for name in ColumnQuality.__struct_fields__})
        return [quality, Associations(self.supplementary)]


class ModelRecord(FitRecord, frozen=True):
    format: str
    version: int
    read: ReadOptions
    detected: Detected
    steps: tuple[AnyStep, ...]
    columns: list[str]
    prefix: str
    statistics: StatisticsRecord
    runs: TrainingRuns | None
    findings: tuple[AnyFinding, ...]
    descriptions: dict[str, str]
    written_by: Any = None


def model_from(given: Any) -> Model:
    """Return the model that is given, or load the one at a given path."""
    if isinstance(given, Model):
        return given
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"Give a model or the path of one, not a {type(given).__name__}.")
    return load(os.fspath(given))


def load(path: str) -> Model:
    name = path_text(path)
    content = _read_json(path, name)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise PcaError(f"{name} is not a pca model.\nMake one with pca reduce --save-model.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise PcaError(
            f"{name} is a version {version} model, and this pca reads up to version {VERSION}.\nUpgrade pca."
        )
    _refuse_unknown_steps(content.get("steps"), name)
    try:
        if version == 1:
            content = from_version_1(content)
        if content.get("version") == 2:
            content = from_version_2(content)
        require(content.get("version") == VERSION, "version")
        return _model(msgspec.convert(content, ModelRecord, dec_hook=_array))
    except (PcaError, msgspec.ValidationError, ValueError, OverflowError) as error:
        if "unknown field" in str(error):
            raise PcaError(
                f"{name} is damaged, or comes from a later pca: {error}.\nUpgrade pca, or save it again."
            ) from error
        raise PcaError(f"{name} is damaged: {str(error).rstrip('.')}.\nSave the model again.") from error


def _read_json(path: str, name: str) -> Any:
    try:
        with open(path, "rb") as file:
            start = file.read(4096).removeprefix(b"\xef\xbb\xbf")
            # This spares reading the whole of a big data file that was given by mistake.
            return msgspec.json.decode(start + file.read()) if b"{" in start[:100] else None
    except OSError as error:
        raise PcaError(f"{name}: {error.strerror}.") from error
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise PcaError(f"{name} is damaged or cut short: {error}.\nSave the model again.") from error


def _refuse_unknown_steps(steps: Any, name: str) -> None:
    known = [kind.__struct_config__.tag for kind in STEPS]
    for step in steps if isinstance(steps, list) else []:
        if isinstance(step, dict) and isinstance(tag := step.get("step"), str) and tag not in known:
            raise PcaError(f"{name} has a step that this pca doesn't know: {quoted(tag)}.\nUpgrade pca.")


def _array(kind: type, value: Any) -> Any:
    array = np.array(value)
    if not (array.ndim and array.size and array.dtype.kind in "if" and np.isfinite(array).all()):
        raise ValueError("Expected an array of finite numbers")
    return array.astype(np.float64)


def _model(record: ModelRecord) -> Model:
    kinds = [type(step) for step in record.steps]
    require(kinds == [kind for kind in STEPS if kind in kinds] and Select in kinds and Missing in kinds, "steps")
    recipe = Recipe(record.read, record.detected, record.steps)
    select, positions = recipe.select, recipe.select.positions
    require(len(set(positions)) == len(positions) == len(select.fitted) + len(select.categorical), "positions")
    require(all(0 <= position <= 2 * sizes.MAX_COLUMNS for position in positions), "positions")
    require(all(0 <= each.start < each.stop <= len(select.fitted) for each in select.vectors), "vectors")
    columns = Columns(Names([], ""), select.fitted, categorical=select.categorical)
    for step in recipe.preparing:
        columns = step.output_columns(columns)
    require(list(columns.fitted) == record.columns and len(set(record.columns)) == len(record.columns), "columns")
    fit = record.to_fit(columns.is_indicator)
    require((runs := record.runs) is None or len(runs.longest) == len(runs.counts) == len(select.fitted), "runs")
    statistics = record.statistics.to_findings()
    require(all(each.is_sound_for(fit) for each in statistics), "statistics")
    require(all(each.is_sound_for(fit) for each in record.findings), "findings")
    findings = [*statistics, *record.findings]
    if fit.options.matrix is None:
        findings.append(TrainingLimits(record.to_calibration(), runs))
    return Model(recipe, record.columns, record.prefix, fit, findings, record.descriptions)
