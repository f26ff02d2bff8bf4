"""The options of the fit, and of the commands that use or test one."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pca_cli.errors import UsageError
from pca_cli.options.declare import Option, OptionGroup, choice, require, share, whole_number

# What each convention subtracts from n, in the divisors of (the standard deviation, the covariance).
CONVENTIONS = {"sklearn": (0, 1), "prcomp": (1, 1), "factominer": (0, 0)}


def _component_count(value: Any) -> int | str:
    if (text := str(value)) in ("all", "auto", "cv"):
        return text
    require(text.isdecimal() and len(text) < 10 and int(text) > 0, "a number of components from 1 up, all, auto or cv")
    return int(text)


class FitOptions(OptionGroup, frozen=True):
    section = "Fitting"
    commands = "reduce evaluate"

    k: Annotated[
        int | str | None,
        Option(
            "N|all|auto|cv", "How many components to keep. Default: 2.", _component_count, flags="-k", is_common=True
        ),
    ] = None
    variance: Annotated[
        float | None, Option("SHARE", "Instead of -k, keep enough to explain this share, such as 95%.", share(one=True))
    ] = None
    scale: Annotated[
        str,
        choice(
            ("standard", "none", "pareto"),
            "standard (the default) analyses correlations, and none covariances.",
            is_common=True,
        ),
    ] = "standard"
    convention: Annotated[str, choice(tuple(CONVENTIONS), "Whose divisors to use. Default: sklearn.")] = "sklearn"
    whiten: Annotated[bool, Option(None, "Give the scores unit variance.")] = False
    robust: Annotated[bool, Option(None, "Fit the bulk of the rows, and set the outlying ones aside.")] = False
    rotate: Annotated[str | None, choice(("varimax", "promax", "oblimin"), "Rotate the kept components.")] = None
    no_center: Annotated[
        bool, Option(None, "Don't subtract the means, so that cosines are kept. It implies --scale none.")
    ] = False
    matrix: Annotated[
        int | None,
        Option("N", "The file is a correlation or covariance matrix of N cases.", whole_number(3), commands="reduce"),
    ] = None

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Pick out the fit's options. --no-center and --matrix each change the default of another option."""
        implied = {}
        if keywords.get("no_center") and keywords.get("scale") is None:
            implied["scale"] = "none"
        if keywords.get("matrix") is not None and keywords.get("convention") is None:
            implied["convention"] = "prcomp"  # the eigenvalues are then those of the matrix as it is printed
        return super().from_keywords({**keywords, **implied})

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.variance is not None and self.k is not None:
            raise UsageError("-k and --variance both say how many components to keep: give one.")

    @property
    def is_oblique(self) -> bool:
        """Whether the rotation lets the components correlate."""
        return self.rotate in ("promax", "oblimin")


class BootstrapOptions(OptionGroup, frozen=True):
    section = "Fitting"
    commands = "reduce"

    bootstrap: Annotated[
        int | None,
        Option("N", "Give 95% intervals for the loadings, from N resamples, such as 1000.", whole_number(100, 100_000)),
    ] = None


class SignOptions(OptionGroup, frozen=True):
    section = "Fitting"
    commands = "reduce"

    positive: Annotated[
        tuple[str, ...], Option("COLS", "Make the first component rise with the first column named, and so on.")
    ] = ()
    align: Annotated[Any, Option("MODEL", "Give each component its sign in an earlier model.", is_path=True)] = None

    def __post_init__(self) -> None:
        if self.positive and self.align is not None:
            raise UsageError("--positive and --align both choose the components' signs: give one.")


class ModelOptions(OptionGroup, frozen=True):
    section = "Model"
    commands = "transform reconstruct check"

    model: Annotated[
        Any,
        Option(
            "MODEL",
            "A model from reduce --save-model.",
            flags="-m --model",
            is_common=True,
            is_path=True,
            in_python=False,
        ),
    ] = None


def _outlier_count(value: Any) -> str:
    text = str(value).strip()
    is_percent = text.endswith("%") and text[:-1].replace(".", "", 1).isdecimal()
    require(text.isdecimal() or is_percent, "a count, or a share such as 5%")
    return text


class CheckOptions(OptionGroup, frozen=True):
    section = "Checking"
    commands = "check"

    confidence: Annotated[float, Option("SHARE", "The limits' confidence level. Default: 0.99.", share())] = 0.99
    limits: Annotated[
        str, choice(("calibrated", "textbook"), "calibrated (the default) widens them to fit the training rows.")
    ] = "calibrated"
    max_outliers: Annotated[
        str | None, Option("N|P%", "Raise the alarm past this many outliers, and only then.", _outlier_count)
    ] = None
    consecutive: Annotated[
        int, Option("N", "Count a row as an outlier only if it ends a run of N beyond the limits.", whole_number(1))
    ] = 1
    only_outliers: Annotated[bool, Option(None, "Write only the outliers.", is_common=True)] = False

    def outliers_allowed(self, rows: int) -> float | None:
        if (text := self.max_outliers) is None:
            return None
        return float(text[:-1]) * rows / 100 if text.endswith("%") else float(text)


class EvaluateOptions(OptionGroup, frozen=True):
    section = "Evaluating"
    commands = "evaluate"

    test_size: Annotated[float, Option("SHARE", "The share of rows held out for the test. Default: 0.2.", share())] = (
        0.2
    )
    seed: Annotated[int, Option("N", "The seed of the split or sample. Default: 0.", whole_number(0, 2**32 - 1))] = 0
    stratify: Annotated[bool, Option(None, "Keep each class's share in both parts.", is_common=True)] = False
    sweep: Annotated[bool, Option(None, "Also give the accuracy for each k.", is_common=True)] = False
