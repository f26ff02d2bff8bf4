"""Normal noise whose rows have a table's weights, from which to tell what chance gives under those weights."""

import numpy as np

from pca_cli.arrays import Floats
from pca_cli.core.moments import Moments


def noise_factors(tables: int, width: int, moments: Moments, random: "np.random.Generator") -> Floats:
    """Draw an F for each table, so that F F' is the centred products of noise with the rows and weights of `moments`.

    The products are right up to a constant. The heaviest rows are drawn one by one, since a single heavy row makes a
    component of its own. The other rows count as Kish's effective number of equal rows.
    """
    if not moments.has_uneven_weights:
        return _wishart_factors(tables, width, moments.freedom, random)
    shares = moments.heaviest / moments.weight
    rest, rest_squares = 1 - shares.sum(), (moments.weight_norm / moments.weight) ** 2 - shares @ shares
    values, within_rest = random.standard_normal((tables, width, len(shares))), np.empty((tables, width, 0))
    if (others := moments.rows - len(shares)) and rest > 1e-12:
        # The difference of squares may be all rounding, so the count is held to what is possible.
        count = round(np.clip(rest**2 / max(rest_squares, 1e-300), min(rest / shares.min(), others), others)) or 1
        within_rest = _wishart_factors(tables, width, count - 1, random) * np.sqrt(rest / count)
        # The other rows' mean takes part as one more row.
        values = np.dstack((values, random.standard_normal((tables, width)) / np.sqrt(count)))
        shares = np.append(shares, rest)
    return np.dstack(((values - (values @ shares)[..., None]) * np.sqrt(shares), within_rest))


def _wishart_factors(tables: int, width: int, freedom: int, random: "np.random.Generator") -> Floats:
    """Draw an F for each table, so that F F' is the products of `width` noise columns (Bartlett's decomposition)."""
    rank = min(width, freedom)
    factors, diagonal = np.tril(random.standard_normal((tables, width, rank)), -1), np.arange(rank)
    factors[:, diagonal, diagonal] = np.sqrt(random.chisquare(freedom - diagonal, (tables, rank)))
    return factors
