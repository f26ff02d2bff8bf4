"""pca_cli.PCA with sample_weight."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline
from support import close, correlated, framed, full_svd

import pca_cli


@pytest.mark.parametrize("kind", [np.asarray, framed, pd.DataFrame, lambda values: pl.DataFrame(framed(values))])
def test_a_sample_weight_counts_as_repeating_its_row(kind):
    values, weights = correlated(60, 4), np.arange(60) % 4
    _, loadings, scores = full_svd(values.repeat(weights, axis=0))
    pipeline = make_pipeline(pca_cli.PCA(k=2)).fit(kind(values), pca__sample_weight=weights)
    close(pipeline[0].components_, loadings)
    close(pipeline.transform(kind(values)).repeat(weights, axis=0), scores)
    close(pca_cli.PCA(k=2).fit_transform(kind(values), sample_weight=weights), pipeline.transform(kind(values)))
    assert pipeline.inverse_transform(scores).shape == (len(scores), 4)


@pytest.mark.parametrize(
    ("parameters", "weights", "phrase"),
    [({}, [1, 2], "shape"), ({}, [-1] * 9, "Negative"), ({"weights": "x0"}, [1] * 9, "can't go with")],
)
def test_bad_sample_weights_are_refused(parameters, weights, phrase):
    with pytest.raises(ValueError, match=phrase):
        pca_cli.PCA(**parameters).fit(framed(correlated(9, 3)), sample_weight=weights)
