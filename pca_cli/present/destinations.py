"""Where a run's results go. Every path is claimed at the start, and all the files appear together at the end."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal, NamedTuple

from pca_cli.analysis.finding import Table
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Run, Wanted
from pca_cli.analysis.tables import loadings_table
from pca_cli.errors import UsageError
from pca_cli.options import Options
from pca_cli.options.output import TABLES
from pca_cli.present.answers import summary_of_answers
from pca_cli.present.following import PreviewOrFollow
from pca_cli.present.preview import Preview
from pca_cli.present.terminal import Commentary, Screen
from pca_cli.read.sources import Input
from pca_cli.wording import counted, path_text
from pca_cli.write.files import STDOUT, Outputs, Staged, Target
from pca_cli.write.json_text import as_json
from pca_cli.write.writers.tables import TableWriter, open_table, write_sheets, write_whole


class Request(NamedTuple):
    """What was asked for, on the command line or from Python."""

    command: str  # such as "reduce". Each command has its own choice of plots
    inputs: Sequence[Input]
    options: Options
    as_typed: str  # for the report


# What stdout takes when no file is named: the rows, the command's own text, or nothing, as under Python.
Stdout = Literal["rows", "text"] | None


@contextmanager
def open_destinations(request: Request, stdout: Stdout = "rows") -> Iterator["Destinations"]:
    """Claim every output, before any input is read. No file changes unless `publish` is reached."""
    with ExitStack() as files:
        yield Destinations(request, stdout, files)


class Destinations:
    def __init__(self, request: Request, stdout: Stdout, files: ExitStack) -> None:
        command, inputs, options, _ = request
        self._request, self._options, self._files = request, options, files
        read = [path for path in (*inputs, options.saved.model, options.join.metadata) if isinstance(path, str)]
        if read.count(STDOUT) > 1:
            raise UsageError("stdin can be read only once: give - once.")
        refit = options.refit.recipe
        earlier = [path for path in (refit and refit.path, options.signs.align) if isinstance(path, str)]
        aligned = earlier[0] if earlier else None  # --save-model may replace this one
        read += [path for path in earlier if path != aligned]
        self._outputs = files.enter_context(Outputs(read, aligned))
        self.writers: list[TableWriter] = []  # each takes every output row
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
        if options.output.output is not None or stdout == "rows":
            self._claim_rows(options.output.output)
        elif stdout == "text":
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
    def wanted(self) -> Wanted:
        """What these outputs will ask of the result."""
        draws, saves_model = bool(self.plots) or "report" in self.files, "save_model" in self.files
        makes_model = saves_model or self._options.refit.recipe is not None  # a refit is compared as a model
        return Wanted(
            kept_columns=all(writer.takes_kept_columns for writer in self.writers),
            plots=draws,
            statistics=draws or makes_model or self._options.output.tables is not None or "summary" in self.files,
            model=makes_model,
            saved_model=saves_model,
            worst_rows=draws,
            expect_rows=self._expect,
        )

    def connect(self, run: Run) -> None:
        """Suit the outputs to the opened input: a cluster must see their folder, and a slow pipe is followed."""
        if run.reader.cluster is not None:
            if self.folder is not None:
                run.reader.cluster.require_visible([self.folder])
        elif run.reader.reading.live and self.preview is not None:
            self.writers[-1] = PreviewOrFollow(self.preview, run.has_paused, self._open_stdout)

    def publish(self, result: Result, say: Commentary) -> None:
        """Write each file that was asked for, put them all in place, and say which they are."""
        if "save_model" in self.files:
            self.files["save_model"].write(result.model.to_json())
        if "loadings" in self.files:
            self._write_table(self.files["loadings"], loadings_table(result.components))
        if "tables" in self.files:
            write_sheets(self.files["tables"], result.tables, self._options.output, self._files)
        elif self._tables:
            self._fill(self._tables, result.tables, self._write_table)
        if self.plots or "report" in self.files:
            self._draw(result, say)
        if "summary" in self.files:
            compared = self._request.command == "compare"  # which fits nothing
            self.files["summary"].write(as_json(summary_of_answers(result) if compared else result.summary))
        self._outputs.publish()
        say.end_progress()
        self._show_preview(result.account.written or 0, say)
        self._name_files(say)

    def _expect(self, rows: int) -> None:
        for writer in self.writers:
            writer.expect(rows)

    def _open_stdout(self) -> TableWriter:
        self.preview = None
        return open_table(self._outputs.claim(STDOUT, "the scores"), self._options.output, self._files)

    def _write_table(self, target: Target, table: Table) -> None:
        options = self._options.output.replace(out_format=None)  # --out-format is for the rows
        write_whole(open_table(target, options, self._files), *table)

    def _draw(self, result: Result, say: Commentary) -> None:
        from pca_cli.present.answer_drawing import draw_answers
        from pca_cli.present.drawing import draw
        from pca_cli.present.plots.names import to_draw

        command = self._request.as_typed if "report" in self.files else None
        if self._request.command == "compare" or self._options.sweep.is_asked:
            drawn = draw_answers(result, bool(self.plots), command, say)
        else:
            drawn = draw(result, to_draw(self._request.command, result), bool(self.plots), command, say)
        self._fill(self.plots, drawn.plots, lambda target, picture: target.write(picture))
        if drawn.report is not None:
            self.files["report"].write(drawn.report)
        if drawn.hints:
            for line in ["", *drawn.hints]:
                say.line(line)

    def _show_preview(self, rows: int, say: Commentary) -> None:
        if self.preview is None:
            return
        say.line()
        self.preview.show(Screen(sys.stdout))
        shown = len(self.preview.rows)
        extent = f"These are the first {shown} of {rows:,} rows. " if rows > shown else ""
        say.line((f"{extent}Save them with -o FILE, or print them all as CSV with -o -.", "dim"))

    def _name_files(self, say: Commentary) -> None:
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
        self.writers.append(open_table(target, self._options.output, self._files))
