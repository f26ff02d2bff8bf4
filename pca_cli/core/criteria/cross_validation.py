"""Cross-validating the number of components by the "eigenvector" method (Bro and others, 2008).

Each cell of a held-out row is predicted from the row's other cells. With loadings V, the error of that prediction is
the cell's residual over 1 − h, where h is the sum of its column's squared loadings. So with the held-out rows' products
S, the errors for every k follow from V, V S and V S V'.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from pca_cli.arrays import Floats, Indices
from pca_cli.core.fit import NO_VARIANCE, Fit
from pca_cli.core.moments import Moments
from pca_cli.core.row_groups import (
    Dealer,
    DealtRows,
    GroupMoments,
    covariances,
    largest_eigenpairs,
    leading_axes,
    scaled_spreads,
    spreads,
    standardised,
)
from pca_cli.core.rows import Progress, RowPass

FOLDS = 10
_FEWEST_ROWS = 5
_UNPREDICTABLE = 1e-8  # if 1 − h is below this, the other cells say nothing about the cell
_HOPELESS = 10  # times the error with no component. Larger k aren't tried once a category alone passes this
_SLIGHT = 0.01  # of the least error
_ROUNDING = 1e-11  # of the error with no component


class CrossValidation(NamedTuple):
    errors: Floats  # the mean squared error of a scaled cell, for k = 0, 1, 2, …
    k: int  # the number of components with the least error
    rival: int | None  # in a close call, another k that does about as well


class _Fold(NamedTuple):
    """What the other folds' components make of one fold."""

    loadings: Floats  # (K, p) V
    images: Floats  # (K, p) V S
    squares: Floats  # (p,) the diagonal of S
    within_categories: list[Floats]  # each category's block of S


def cross_validate(fit: Fit, map_rows: RowPass, mean_weight: float, progress: Progress) -> CrossValidation:
    """Find the error for each number of components, in one pass over the fitted rows. Means fill any gaps.

    Each fold is centred by the other folds' means. The scale is the whole table's, so that the folds' errors add up.
    """
    scaling, folds = fit.scaling, min(FOLDS, fit.rows)
    dealer = Dealer(fit.rows, folds)
    progress("Cross-validation, dealing the rows into folds")
    blocks = map_rows(partial(standardised, fit, mean_weight))
    dealt = (DealtRows(values, weights, dealer.deal(len(values))) for values, weights in blocks)
    categories = [np.searchsorted(np.flatnonzero(scaling.varies), levels) for levels in scaling.categories]
    # With as many components as there are dimensions, no cell could be predicted.
    most = min(int(np.count_nonzero(fit.eigenvalues)), scaling.dimensions - 1)
    each_fold = _folds_of_rows if fit.rows < np.count_nonzero(scaling.varies) else _folds_of_moments
    found = []
    for fold in each_fold(fit, dealt, folds, most, categories):
        found.append(_errors(fold, categories))
        progress(f"Cross-validation, fold {len(found)} of {folds}")
    tried = min(map(len, found))
    by_fold = np.array([errors[:tried] for errors in found]) / (fit.rows * np.count_nonzero(scaling.varies))
    errors = by_fold.sum(axis=0)
    count = int(np.argmax(errors <= errors.min() + _ROUNDING * errors[0]))
    return CrossValidation(
        errors * (spreads(fit) / scaling.scale[scaling.varies]).max() ** 2, count, _rival(by_fold, count)
    )


def obstacle(fit: Fit, moments: Moments) -> str | None:
    """Return the reason why this table can't be cross-validated, if there is one."""
    if fit.options.matrix is not None:
        return "it holds out rows, and --matrix gives none"
    if fit.rows < _FEWEST_ROWS:
        return f"it needs {_FEWEST_ROWS} rows or more, and there are {fit.rows}"
    if moments.spent_freedom and fit.rows < 2 * fit.scaling.dimensions:
        return "with so few rows for the columns, --adjust-for lets the other rows give a held-out row away"
    return None


def needed_bytes(fit: Fit) -> int:
    width = int(np.count_nonzero(fit.scaling.varies))
    return 8 * width * min(fit.rows, width) * (9 if fit.rows < width else 16)


def _rival(by_fold: Floats, count: int) -> int | None:
    """Find the smallest other k whose error is within a standard error of the least, or, for a smaller k, within 1%."""
    excess = by_fold - by_fold[:, [count]]
    mean, standard_error = excess.mean(axis=0), excess.std(axis=0, ddof=1) / np.sqrt(len(excess))
    is_close = mean < standard_error
    is_close[:count] |= mean[:count] < _SLIGHT * by_fold[:, count].mean()
    rivals = np.flatnonzero(is_close & (mean > _ROUNDING * by_fold[:, 0].mean()))
    return int(rivals[0]) if len(rivals) else None


def _folds_of_moments(
    fit: Fit, blocks: Iterable[DealtRows], folds: int, most: int, categories: list[Indices]
) -> Iterator[_Fold]:
    rescale = np.outer(scaled_spreads(fit), scaled_spreads(fit))
    moments = GroupMoments(blocks, folds, len(rescale))
    for is_held_out in np.eye(folds):
        means, training = covariances(moments.pooled(1 - is_held_out))
        if fit.options.no_center:
            means, training = np.zeros_like(means), training + np.outer(means, means)
        held_out = moments.pooled(is_held_out)
        own_means, products = covariances(held_out)
        products += np.outer(own_means - means, own_means - means)
        products *= held_out[-1, -1] * rescale
        loadings = _with_variance(*largest_eigenpairs(training * rescale, most))
        blocks_of_levels = [products[np.ix_(levels, levels)] for levels in categories]
        yield _Fold(loadings, loadings @ products, products.diagonal(), blocks_of_levels)


def _folds_of_rows(
    fit: Fit, blocks: Iterable[DealtRows], folds: int, most: int, categories: list[Indices]
) -> Iterator[_Fold]:
    values, weights, groups = DealtRows.joined(blocks)
    values *= scaled_spreads(fit)
    for fold in range(folds):
        training_weights = np.where(groups == fold, 0, weights)
        centred = values - (0 if fit.options.no_center else training_weights @ values / training_weights.sum())
        centred *= np.sqrt(weights)[:, None]
        loadings, held_out = _with_variance(*leading_axes(centred[groups != fold], most)), centred[groups == fold]
        blocks_of_levels = [held_out[:, levels].T @ held_out[:, levels] for levels in categories]
        yield _Fold(loadings, (loadings @ held_out.T) @ held_out, (held_out**2).sum(axis=0), blocks_of_levels)


def _with_variance(eigenvalues: Floats, loadings: Floats) -> Floats:
    return loadings[: np.count_nonzero(eigenvalues > NO_VARIANCE * eigenvalues.max(initial=0))]


def _errors(fold: _Fold, categories: list[Indices]) -> Floats:
    """Return the fold's sum of squared errors for k = 0 to K."""
    loadings, squares = fold.loadings, fold.squares
    among = fold.images @ loadings.T
    # Component k takes v c' + c v' from the residuals' products, where v and c are row k of `loadings` and `changes`.
    changes = fold.images - (np.tril(among, -1) + np.diag(among.diagonal() / 2)) @ loadings
    residuals = np.maximum(squares - 2 * np.cumsum(loadings * changes, axis=0), 0)
    left = 1 - np.cumsum(loadings**2, axis=0)
    by_column = np.where(left > _UNPREDICTABLE, residuals / np.maximum(left, _UNPREDICTABLE) ** 2, squares)
    for levels in categories:
        by_column[:, levels] = 0
    errors = by_column.sum(axis=1)
    for levels, products in zip(categories, fold.within_categories, strict=True):
        tried = slice(len(errors))
        added = _category_errors(products, loadings[tried, levels], changes[tried, levels], _HOPELESS * squares.sum())
        errors = errors[: len(added)] + added
    return np.append(squares.sum(), errors)


def _category_errors(products: Floats, loadings: Floats, changes: Floats, hopeless: float) -> Floats:
    """Return a category's squared errors from k = 1. Its levels are left out together, since they give each other away.

    In place of 1 − h there is then a matrix, whose inverse is updated for each component (Sherman and Morrison).
    """
    residuals, inverse, errors = products.copy(), np.eye(len(products)), []
    for loading, change in zip(loadings, changes, strict=True):
        pulled = inverse @ loading
        if (left := 1 - loading @ pulled) < _UNPREDICTABLE:
            break
        inverse += np.outer(pulled, pulled / left)
        residuals -= np.outer(loading, change) + np.outer(change, loading)
        errors.append(max(float(np.vdot(inverse @ residuals, inverse)), 0.0))
        if errors[-1] > hopeless:
            break
    return np.array(errors)
