"""PCA by hand, with no checks."""

import numpy as np


def fit_scores(x: np.ndarray, k: int) -> np.ndarray:
    """Overwrites `x`."""
    rows, columns = x.shape
    x -= x.mean(axis=0)
    if rows < columns:
        x /= np.sqrt(np.einsum("ij,ij->j", x, x) / rows)
        values, vectors = np.linalg.eigh(x @ x.T)
        return np.asarray(vectors[:, ::-1][:, :k] * np.sqrt(values[::-1][:k]))
    return np.asarray(x @ loadings_of(x, k))


def loadings_of(centred: np.ndarray, k: int) -> np.ndarray:
    """The weights that turn centred rows into scores. Scaling these, and not the data, saves two passes."""
    covariance = centred.T @ centred / len(centred)
    deviation = np.sqrt(covariance.diagonal())
    _, vectors = np.linalg.eigh(covariance / np.outer(deviation, deviation))
    return np.asarray(vectors[:, ::-1][:, :k] / deviation[:, None])
