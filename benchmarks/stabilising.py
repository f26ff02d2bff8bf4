"""--vst beside DESeq2."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.contenders import PCA, TASK, Contender, Entry
from benchmarks.inputs import Input
from benchmarks.synthetic import Signal


class DispersedReads(Signal):
    """Reads whose dispersion rises at low counts, as real ones do. Without that rise, DESeq2 fits another model."""

    def frames(self) -> Iterator[pl.DataFrame]:
        rng = np.random.default_rng(2)
        for frame in super().frames():
            reads = frame.drop("id")
            noisier = rng.poisson(rng.gamma(reads.to_numpy() / 3, 3))
            yield frame.select("id").hstack(pl.DataFrame(noisier, reads.columns, orient="row"))


READS = Input("dispersed-reads", DispersedReads(60_000, 500, numbers="reads"))
# DESeq2's search for each gene's dispersion stops early.
DESEQ2 = Contender("r-deseq2", f"Rscript benchmarks/peers/deseq2.R {TASK}", is_inexact=True)
VST = [Entry(PCA, READS, options="--transpose --vst --top 500 --scale none"), Entry(DESEQ2, READS)]
