"""Where a run's results go. Every path is claimed at the start, and all the files appear together at the end."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from pca_cli.errors import UsageError
from pca_cli.options import Options
from pca_cli.options.output import TABLES
from pca_cli.present.following import PreviewOrFollow
from pca_cli.present.results import Preview
from pca_cli.present.terminal import Commentary, Screen
from pca_cli.wording import counted, path_text
from pca_cli.write.files import STDOUT, Outputs, Staged, Target
from pca_cli.write.json_text import as_json
from pca_cli.write.writers.tables import OutputBlock, TableWriter, open_table, write_sheets, write_whole

Table = tuple[Sequence[str], OutputBlock]  # the header, and all the rows


class Destinations:
    def __init__(
        self,
        command: str,
        inputs: Sequence[object],
        options: Options,
        collector: TableWriter | None,
        writes_rows: bool,
        files: ExitStack,
    ) -> None:
        self._options, self._files = options, files
        read = [path for path in (*inputs, options.saved.model, options.join.metadata) if isinstance(path, str)]
        if read.count(STDOUT) > 1:
            raise UsageError("stdin can be read only once: give - once.")
        aligned = options.signs.align if isinstance(options.signs.align, str) else None
        self._outputs = files.enter_context(Outputs(read, aligned))
        self.writers: list[TableWriter] = [] if collector is None else [collector]  # each takes every output row
        self._rows_file: TableWriter | None = None
        self.preview: Preview | None = None
        self.folder: str | None = None  # in which a cluster's workers write their parts

        self.plots: dict[str, Target] = {}
        if options.plots.plots is not None or options.plots.plot:
            from pca_cli.present.plots.names import candidates

            names = candidates(command, options.plots.plot)
            if options.plots.plots is None and options.output.report is None:
                raise UsageError(
                    "--plot chooses among the plots, but none is written.\nAdd --plots DIR or --report FILE."
                )
            if options.plots.plots is not None:
                self.plots = self._claim_in(options.plots.plots, names, options.plots.plot_format, "--plots")
        if writes_rows and (options.output.output is not None or collector is None):
            self._claim_rows(options.output.output)
        elif collector is None:
            self._outputs.claim(STDOUT, f"pca {command}")
        self._tables: dict[str, Target] = {}
        self.files: dict[str, Target] = {}
        for name in ("tables", "loadings", "summary", "save_model", "report"):
            if (path := getattr(options.output, name)) is None:
                continue
            if name == "tables" and (os.path.isdir(path) or not os.path.splitext(path)[1]) and path:
                self._tables = self._claim_in(path, TABLES, "csv", "--tables")
            elif name == "tables" and not path.lower().endswith(".xlsx"):
                raise UsageError(f"--tables {path_text(path)}: give a folder, or a name that ends in .xlsx.")
            else:
                self.files[name] = self._outputs.claim(path, "--" + name.replace("_", "-"))

    @property
    def draws(self) -> bool:
        return bool(self.plots) or "report" in self.files

    @property
    def takes_tables(self) -> bool:
        return self._options.output.tables is not None

    @property
    def escaped_formulas(self) -> int:
        """How many kept cells were written with an apostrophe."""
        return 0 if self._rows_file is None else self._rows_file.escaped_formulas

    def follow_slow_pipe(self, has_paused: Callable[[], bool]) -> None:
        def open_stdout() -> TableWriter:
            self.preview = None
            return self._open_rows(self._outputs.claim(STDOUT, "the scores"))

        if self.preview is not None:
            self.writers[-1] = PreviewOrFollow(self.preview, has_paused, open_stdout)

    def expect(self, rows: int) -> None:
        for writer in self.writers:
            writer.expect(rows)

    def write_table(self, target: Target, table: Table) -> None:
        options = self._options.output.replace(out_format=None)  # --out-format is for the rows
        write_whole(open_table(target, options, self._files), *table)

    def write_tables(self, tables: Mapping[str, Table]) -> None:
        """Write the tables into the folder or the workbook that --tables names."""
        if "tables" in self.files:
            write_sheets(self.files["tables"], tables, self._options.output, self._files)
        self._fill(self._tables, tables, self.write_table)

    def write_plots(self, pictures: Mapping[str, bytes]) -> None:
        self._fill(self.plots, pictures, lambda target, picture: target.write(picture))

    def publish(self, say: Commentary, summary: Mapping[str, Any]) -> None:
        if "summary" in self.files:
            self.files["summary"].write(as_json(summary))
        self._outputs.publish()
        say.end_progress()
        if self.preview is not None:
            say.line()
            self.preview.show(Screen(sys.stdout))
            shown, written = len(self.preview.rows), summary["rows"]["written"]
            extent = f"These are the first {shown} of {written:,} rows. " if written > shown else ""
            say.line((f"{extent}Save them with -o FILE, or print them all as CSV with -o -.", "dim"))
        in_folders = [*self.plots.values(), *self._tables.values()]
        names = [target.name for target in self._outputs.targets if target.path != STDOUT and target not in in_folders]
        for targets, noun, folder in (
            (self._tables, "table", self._options.output.tables),
            (self.plots, "plot", self._options.plots.plots),
        ):
            if targets:
                names.append(f"{counted(len(targets), noun)} in {path_text(folder or '')}")
        if names:
            say.line()
            say.line(("Wrote ", "bold"), ", ".join(names))

    def _claim_in(self, folder: str, names: Sequence[str], suffix: str, option: str) -> dict[str, Target]:
        self._outputs.make_folder(folder)
        return {name: self._outputs.claim(os.path.join(folder, f"{name}.{suffix}"), option) for name in names}

    def _fill(
        self, claimed: dict[str, Target], contents: Mapping[str, Any], write: Callable[[Target, Any], None]
    ) -> None:
        """Write what there is, and give up the other paths."""
        for name in list(claimed):
            if name in contents:
                write(claimed[name], contents[name])
            else:
                self._outputs.release(claimed.pop(name))

    def _claim_rows(self, path: str | None) -> None:
        out_format = self._options.output.out_format
        is_terminal = path in (None, STDOUT) and Screen(sys.stdout).is_terminal
        if is_terminal and out_format not in (None, "csv", "jsonl"):
            raise UsageError(f"--out-format {out_format} can't be shown on a terminal.\nAdd -o FILE, or use a pipe.")
        if is_terminal and path is None and out_format is None:
            self.preview = Preview()
            self.writers.append(self.preview)
            return
        path = STDOUT if path is None else path
        is_new_name = not os.path.exists(path) and "." not in os.path.basename(path) and path != STDOUT
        is_folder = self._options.run.scheduler is not None and (os.path.isdir(path) or is_new_name)
        target = self._outputs.claim(path, "the scores" if path == STDOUT else "-o", is_folder)
        if is_folder and isinstance(target, Staged):
            self.folder = target.staging
        self.writers.append(self._open_rows(target))

    def _open_rows(self, target: Target) -> TableWriter:
        self._rows_file = open_table(target, self._options.output, self._files)
        return self._rows_file
