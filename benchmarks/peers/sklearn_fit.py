"""scikit-learn's usual pipeline, with its default solver."""

from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler


def pipeline(k: int, keep_input: bool = False) -> Pipeline:
    return make_pipeline(StandardScaler(copy=keep_input), PCA(k, copy=False, random_state=0))
