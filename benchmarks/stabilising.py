"""--vst beside DESeq2."""

from benchmarks.contenders import PCA, TASK, Contender, Entry
from benchmarks.tables import GENE_COUNTS

# DESeq2's search for each gene's dispersion stops early.
DESEQ2 = Contender("r-deseq2", f"Rscript benchmarks/peers/deseq2.R {TASK}", is_inexact=True)
VST = [Entry(PCA, GENE_COUNTS, options="--transpose --vst --top 500 --scale none"), Entry(DESEQ2, GENE_COUNTS)]
