"""One run of a command: its options, its input, its output files and its commentary."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from pca_cli.engine.passing import Passing
from pca_cli.engine.pipeline import Pipeline, Recipe
from pca_cli.errors import UsageError, counted, path_text
from pca_cli.model_file import as_json
from pca_cli.options import OutputOptions, PlotOptions, RunOptions
from pca_cli.output.files import STDOUT, Outputs, Staged, Target
from pca_cli.output.findings import Findings
from pca_cli.output.plots.names import candidates, to_draw
from pca_cli.output.results import Preview
from pca_cli.output.terminal import Commentary, Screen
from pca_cli.output.writers.tables import TableWriter, open_table
from pca_cli.read.sources import Input

_FILE_OPTIONS = ("loadings", "summary", "save_model", "report")


class Session(ExitStack):
    """No file changes unless `finish` is reached."""

    pipeline: Pipeline

    def __init__(
        self,
        command: str,
        inputs: Sequence[Input],
        options: Mapping[str, Any],
        say: Commentary,
        typed: str,
        collector: TableWriter | None = None,
    ) -> None:
        super().__init__()
        self.command = command
        self.inputs = inputs
        self.options = options
        self.say = say
        self.typed = typed  # the command line, for the report
        self.spec = OutputOptions.from_keywords(options)
        self.plot = PlotOptions.from_keywords(options)
        self.run = RunOptions.from_keywords(options)
        self.collector = collector  # takes the rows for a Python caller
        self.tables: list[TableWriter] = [] if collector is None else [collector]
        self.files: dict[str, Target] = {}
        self.written = 0
        self._plots: dict[str, Target] = {}
        self.preview: Preview | None = None
        self._folder: str | None = None

    @property
    def draws(self) -> bool:
        return self.plot.plots is not None or self.spec.report is not None

    def claim_outputs(self, writes_rows: bool = True) -> None:
        paths = [given for given in self.inputs if isinstance(given, str)]
        if paths.count(STDOUT) > 1:
            raise UsageError("stdin can be read only once: give - once.")
        paths += [path for name in ("model", "align") if isinstance(path := self.options.get(name), str)]
        self._outputs = outputs = self.enter_context(Outputs(paths))
        self.callback(self.say.end_progress)
        spec = self.spec
        if self.plot.plots is not None:
            outputs.make_folder(self.plot.plots)
            for name in candidates(self.command, self.plot.plot):
                self._plots[name] = outputs.claim(
                    os.path.join(self.plot.plots, f"{name}.{self.plot.plot_format}"), "--plots"
                )
        if writes_rows:
            self._claim_rows(spec.output)
        elif self.collector is None:
            outputs.claim(STDOUT, f"pca {self.command}")
        for name in _FILE_OPTIONS:
            if (path := getattr(spec, name)) is not None:
                self.files[name] = outputs.claim(path, "--" + name.replace("_", "-"))

    def open(self, recipe: Recipe) -> Pipeline:
        self.pipeline = pipeline = Pipeline(self.inputs, recipe, self.run, self)
        pipeline.progress = self._while_reading
        if pipeline.cluster is not None and self._folder is not None:
            pipeline.cluster.require_visible([self._folder])
        if not (recipe.shape.filter or recipe.shape.drop_time or recipe.shape.group_by or self._may_omit_rows(recipe)):
            self.expect(pipeline.source.known_rows or 0)
        return pipeline

    def prepare(self) -> None:
        spec, label = self.spec, self.pipeline.choice.label
        extras = [(self.plot.color, "--color"), (self.plot.annotate, "--annotate"), (label, "--label")]
        self.pipeline.prepare(Passing(spec.keep, [(name, option) for name, option in extras if name is not None]))

    def expect(self, rows: int) -> None:
        for table in self.tables:
            table.expect(rows)

    def draw(self, findings: Findings) -> None:
        from pca_cli.output.plots.render import render

        self.say.progress("Drawing")
        names, kind = to_draw(self.command, findings), self.plot.plot_format
        formats = {kind} if self._plots else set()
        pictures = render(findings, names, formats | ({"png"} if "report" in self.files else set()), self.say.warn)
        for name in list(self._plots):
            if name in names:
                self._plots[name].write(pictures.files[kind][name])
            else:
                self._outputs.release(self._plots.pop(name))
        if "report" in self.files:
            from pca_cli.output.report.page import report

            self.files["report"].write(report(findings, pictures.files["png"]))
        for hint in pictures.hints:
            self.say.line(hint)
        if findings.points.total > len(findings.points.rows):
            self.say.line(f"The plots show a sample of {len(findings.points.rows):,} rows, with the extremes.")

    def finish(self, fitted: int, **summary: Any) -> dict[str, Any]:
        """Put every file in place. Returns the summary."""
        ledger = self.pipeline.ledger
        counts = {
            "read": ledger.read,
            "filtered": ledger.filtered,
            "groups": ledger.groups,
            "blank": ledger.blank,
        }
        counts |= {"incomplete": ledger.incomplete, "fitted": fitted, "written": self.written}
        summary = {
            "rows": counts,
            **summary,
            "left_out": self.pipeline.choice.left_out,
            "warnings": self.say.warnings,
        }
        if "summary" in self.files:
            self.files["summary"].write(as_json(summary))
        self._outputs.publish()
        self.say.end_progress()
        if self.preview is not None:
            self.say.line()
            self.preview.show(Screen(sys.stdout))
            shown = f"The first {len(self.preview.rows)} of {self.written:,} rows. " * (
                self.written > len(self.preview.rows)
            )
            self.say.line((f"{shown}Save them with -o FILE, or print them all as CSV with -o -.", "dim"))
        names = [
            target.name
            for target in self._outputs.targets
            if target.path != STDOUT and target not in self._plots.values()
        ]
        if self._plots:
            names.append(f"{counted(len(self._plots), 'plot')} in {path_text(self.plot.plots or '')}")
        if names:
            self.say.line()
            self.say.line(("Wrote ", "bold"), ", ".join(names))
        return summary

    def _claim_rows(self, path: str | None) -> None:
        if path is None and self.collector is not None:
            return
        if path is None and Screen(sys.stdout).is_terminal:
            self.preview = Preview()
            self.tables.append(self.preview)
            return
        path = STDOUT if path is None else path
        is_new_name = not os.path.exists(path) and "." not in os.path.basename(path) and path != STDOUT
        is_folder = self.run.scheduler is not None and (os.path.isdir(path) or is_new_name)
        target = self._outputs.claim(path, "the scores" if path == STDOUT else "-o", is_folder)
        if is_folder and isinstance(target, Staged):
            self._folder = target.staging
        self.tables.append(open_table(target, self.spec, self))

    def _may_omit_rows(self, recipe: Recipe) -> bool:
        return recipe.shape.missing == "drop" or bool(self.options.get("only_outliers"))

    def _while_reading(self, rows: int) -> None:
        self.say.progress(f"Read {rows:,} rows")
