"""pca as a scikit-learn transformer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pca_cli.analysis.analyse import analyse
from pca_cli.analysis.fit import fit as fit_model
from pca_cli.analysis.run import Wanted, open_run
from pca_cli.api import functions
from pca_cli.api.calling import calling
from pca_cli.api.collector import Collector
from pca_cli.api.keywords import keywords_of, with_parameters
from pca_cli.api.one_row import plain_row_scores
from pca_cli.errors import PcaError
from pca_cli.recipe.recipe import new_reading
from pca_cli.recipe.steps.filter import Filters
from pca_cli.recipe.steps.group.step import Group

ColumnNames = str | Sequence[str] | None
_WEIGHTS = "sample_weight"  # the column that carries those weights through the recipe


class InvalidInput(PcaError, ValueError):
    """scikit-learn expects a ValueError for bad data and bad parameters."""


class PCA(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer, with `pca reduce`'s shaping and fitting options as its parameters.

    Unlike scikit-learn's own PCA, it standardises the columns unless `scale="none"` or `no_center=True`. It fits every
    column of an array, and those of a DataFrame that `pca reduce` would choose. `columns_` lists them.

    Parameters
    ----------
    {options}

    Attributes
    ----------
    components_, explained_variance_, explained_variance_ratio_, mean_, scale_, n_components_
        As in scikit-learn, for the columns after every step.
    columns_ : list of str
        The names of those columns.
    model_ : Model
        The recipe and the fit, which can be saved for the `pca` command.

    Examples
    --------
    >>> import numpy as np, pca_cli
    >>> counts = np.random.default_rng(0).poisson(20, size=(30, 100))
    >>> pca_cli.PCA(k=3, row_norm="cpm", log=True, top=50).fit_transform(counts).shape
    (30, 3)
    """

    def __init__(
        self,
        k: int | str | None = None,
        *,
        variance: float | str | None = None,
        scale: str | None = None,
        convention: str = "sklearn",
        whiten: bool = False,
        robust: bool = False,
        rotate: str | None = None,
        no_center: bool = False,
        positive: ColumnNames = None,
        align: Any = None,
        cols: ColumnNames = None,
        exclude: ColumnNames = None,
        label: str | None = None,
        categorical: ColumnNames = None,
        supplementary: ColumnNames = None,
        time: str | None = None,
        weights: str | None = None,
        fit_on: str | None = None,
        levels: str | Sequence[str] | None = None,
        derive: ColumnNames = None,
        filter: ColumnNames = None,
        drop_time: ColumnNames = None,
        group_by: ColumnNames = None,
        agg: ColumnNames = None,
        pivot: str | None = None,
        max_missing: float | None = None,
        row_norm: str | None = None,
        savgol: str | Sequence[int] | None = None,
        log: bool = False,
        log_base: str | int | None = None,
        log_offset: float | None = None,
        vst: bool = False,
        adjust_for: ColumnNames = None,
        diff: bool = False,
        top: int | None = None,
        missing: str | None = None,
        na: Any = None,
        below_limit: float | str | None = None,
        ignore_suffix: bool = False,
    ) -> None:
        parameters = dict(locals())
        for name in parameters.keys() - {"self"}:
            setattr(self, name, parameters[name])

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the recipe and the components. `sample_weight` has a weight for each row, as a `weights` column would."""
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self._scores(self._fit(X, sample_weight))

    def transform(self, X: Any) -> Any:
        """Score the rows. If the recipe filters, groups or drops rows, a DataFrame says which are left."""
        check_is_fitted(self)
        with _as_value_error():
            data = self._checked(X, reset=False)
            scores = plain_row_scores(data, self.model_)
            if scores is not None and self.model_.recipe.missing.rule != "drop":
                return scores
            return self._scores(functions.transform(data, self.model_, **_ONLY_SCORES))

    def inverse_transform(self, X: Any) -> Any:
        """Rebuild `columns_`, undoing each step that can be undone. With `categorical`, return a DataFrame."""
        check_is_fitted(self)
        scores = pd.DataFrame(check_array(X, ensure_all_finite="allow-nan"), columns=self.get_feature_names_out())
        with _as_value_error():
            rebuilt = functions.reconstruct(scores, self.model_)
        if self.model_.recipe.select.categorical:
            return rebuilt
        for vector in self.model_.recipe.select.vectors:
            if vector.name in rebuilt:
                elements = self.model_.recipe.select.fitted[vector.start : vector.stop]
                rebuilt = rebuilt.join(pd.DataFrame(rebuilt[vector.name].tolist(), columns=list(elements)))
        return rebuilt[self.columns_].to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        if input_features is not None:
            if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != self.n_features_in_:
                raise ValueError(f"input_features should have length equal to {self.n_features_in_}")
        return np.array([f"{self.model_.prefix}{at}" for at in range(1, self.n_components_ + 1)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, sample_weight: Any) -> pd.DataFrame:
        data, options = self._checked(X, reset=True), self.get_params() | _ONLY_SCORES
        if not hasattr(self, "feature_names_in_"):
            options |= {"cols": "*" if self.cols is None else self.cols, "na": "" if self.na is None else self.na}
        if sample_weight is not None:
            if self.weights is not None or self.group_by is not None:
                raise InvalidInput("sample_weight can't go with weights or group_by. Name a column with weights alone.")
            data, options["weights"] = _with_weights(data, sample_weight), _WEIGHTS
        with _as_value_error(), calling("reduce", data, options) as (request, journal):
            rows, wanted = Collector(request.inputs), Wanted(statistics=True, model=True)
            with open_run(request.inputs, new_reading(request.options), request.options, wanted, journal) as run:
                result = analyse(fit_model(run), [rows])
        self.model_, fit = result.model, result.model.fit
        self.columns_, self.n_components_, self.components_ = self.model_.columns, fit.k, fit.reported_loadings
        self.explained_variance_ = fit.eigenvalues[: fit.k] if fit.rotation is None else fit.rotated_variance
        self.explained_variance_ratio_ = fit.component_shares
        self.mean_, self.scale_ = fit.scaling.mean, fit.scaling.scale
        return rows.frame(result)

    def _checked(self, X: Any, reset: bool) -> Any:
        """Validate the input. A DataFrame stays one, since its text columns may be categories or keys."""
        is_frame = isinstance(X, pd.DataFrame | pl.DataFrame)
        rules = {} if is_frame else {"ensure_all_finite": "allow-nan", "ensure_min_samples": 1 + reset}
        data = validate_data(self, X, reset=reset, skip_check_array=is_frame, **rules)
        if reset:
            self._labels = list(X.columns) if is_frame else None
        if is_frame and hasattr(self, "feature_names_in_"):
            return data
        # As everywhere in scikit-learn, columns whose labels are not text go by their positions.
        data = check_array(data, dtype=np.float64, ensure_all_finite="allow-nan")
        if self._labels is None:
            return data
        return pd.DataFrame(data, X.index if isinstance(X, pd.DataFrame) else None, self._labels, copy=False)

    def _scores(self, output: pd.DataFrame) -> Any:
        """Return the scores as an array, or as a DataFrame if the recipe may change which rows there are."""
        scores, recipe = output[list(self.get_feature_names_out())], self.model_.recipe
        if recipe.find(Group) is not None:
            keys = output.iloc[:, : output.columns.get_loc(scores.columns[0])]
            return scores.set_index([keys[name] for name in keys])
        may_drop_rows = recipe.find(Filters) is not None or recipe.missing.rule == "drop"
        return scores if may_drop_rows else scores.to_numpy(copy=True)


# The last row of a matrix is never a totals row, whatever it adds up to.
_ONLY_SCORES: dict[str, Any] = {"keep": "none", "skip_footer": 0}
PCA.__doc__ = with_parameters(PCA.__doc__, [keywords_of("reduce")[name] for name in PCA().get_params()])


def _with_weights(data: Any, sample_weight: Any) -> pd.DataFrame | pl.DataFrame:
    """Return the table with the rows' weights as its last column."""
    weights = np.full(len(data), sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(weights, dtype=np.float64, ensure_2d=False, ensure_non_negative=True, input_name=_WEIGHTS)
    if weights.shape != (len(data),):
        raise InvalidInput(f"sample_weight has the shape {weights.shape}, and X has {len(data):,} rows.")
    if not weights.any():
        raise InvalidInput("sample_weight is zero for every row, and at least one weight must be above zero.")
    if isinstance(data, np.ndarray):
        data = pd.DataFrame(data, columns=[f"c{number + 1}" for number in range(data.shape[1])], copy=False)
    if _WEIGHTS in data.columns:
        raise InvalidInput(f"X already has a column called {_WEIGHTS}. Name it with weights, or drop it.")
    if isinstance(data, pl.DataFrame):
        return data.with_columns(pl.Series(_WEIGHTS, weights))
    return pd.DataFrame(data).assign(**{_WEIGHTS: weights})


@contextmanager
def _as_value_error() -> Iterator[None]:
    try:
        yield
    except PcaError as error:
        raise InvalidInput(str(error)) from error
