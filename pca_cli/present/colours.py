"""The colours and point sizes that the printed plots and the explorer share. Nothing here imports matplotlib."""

import re
from collections.abc import Mapping

import numpy as np

from pca_cli.arrays import Floats

INK, MUTED, GREY, FAINT = "#1f2933", "#5b6570", "#b8bec5", "#eceef1"
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#9a6fe0"
# Okabe and Ito's eight colours, which colour-blind readers can tell apart, with a darker yellow for white paper.
# Eight more follow for the tables that need them.
PALETTE = (
    *(BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED, "#333333", "#c9bd22"),
    *("#332288", "#882255", "#8c5a2b", "#7fc9bb", PURPLE, "#2f5d1e", "#f59f9f", "#7d8ca3"),
)
# Even steps along the viridis scale, short of its palest yellow, which white paper swallows.
SCALE = (
    *("#440154", "#482071", "#443a83", "#3a538b", "#30698e", "#277e8e"),
    *("#20928c", "#21a685", "#38b977", "#63cb5f", "#95d840", "#d0e11c"),
)
_COMMONEST = 8  # the classes that keep a colour of their own, when there are too many to tell apart
_LARGEST_AREA, _SMALLEST_AREA = 9, 0.25  # of a weighted point, as multiples of the usual area


def class_colours(counts: Mapping[str, int], most: int = len(PALETTE)) -> dict[str, str]:
    """Give each class a colour, in the legend's order. Of more than `most` classes, only the commonest get one.

    `counts` has the rows of each class. The class "" stands for missing cells, and gets no colour.
    """
    classes = sorted(filter(None, counts), key=lambda name: -counts[name])
    if len(classes) > most:
        classes = classes[:_COMMONEST]
    return dict(zip(sorted(classes, key=_natural_order), PALETTE, strict=False))


def enlargements(weights: Floats) -> Floats:
    """Return each point's area, as a multiple of the usual area. It follows the weight, down to a least size."""
    if not weights.any():
        return np.ones(len(weights))
    return np.asarray(np.maximum(weights * min(_LARGEST_AREA / weights.max(), 1.5 / weights.mean()), _SMALLEST_AREA))


def _natural_order(name: str) -> list[str]:
    """Return a sorting key that puts 2 before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
