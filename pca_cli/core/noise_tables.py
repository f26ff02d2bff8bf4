"""Normal noise whose rows have a table's weights, from which to tell what chance gives under those weights."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.moments import Moments


def wishart_factor(width: int, freedom: int, random: np.random.Generator) -> Floats:
    """Draw F, with `width` rows, so that F F' is the products of noise columns. This is Bartlett's decomposition."""
    rank = min(width, freedom)
    factor = np.tril(random.standard_normal((width, rank)), -1)
    factor[np.arange(rank), np.arange(rank)] = np.sqrt(random.chisquare(freedom - np.arange(rank)))
    return factor


def noise_factor(width: int, moments: Moments, random: np.random.Generator) -> Floats:
    """Draw F so that F F' is, up to a constant, the centred products of noise with the rows and weights of `moments`.

    The heaviest rows are drawn one by one, since a single heavy row makes a component of its own. The other rows count
    as Kish's effective number of equal rows.
    """
    if not moments.has_uneven_weights:
        return wishart_factor(width, moments.rows - 1, random)
    shares = moments.heaviest / moments.weight
    rest, rest_squares = 1 - shares.sum(), (moments.weight_norm / moments.weight) ** 2 - shares @ shares
    values, within_rest = random.standard_normal((width, len(shares))), np.empty((width, 0))
    if (others := moments.rows - len(shares)) and rest > 1e-12:
        # The difference of squares may be all rounding, so the count is held to what is possible.
        count = round(np.clip(rest**2 / max(rest_squares, 1e-300), min(rest / shares.min(), others), others)) or 1
        within_rest = wishart_factor(width, count - 1, random) * np.sqrt(rest / count)
        # The other rows' mean takes part as one more row.
        values = np.column_stack((values, random.standard_normal(width) / np.sqrt(count)))
        shares = np.append(shares, rest)
    return np.hstack(((values - (values @ shares)[:, None]) * np.sqrt(shares), within_rest))
