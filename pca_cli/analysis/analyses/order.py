"""Every kind of analysis, in the order in which their columns and findings appear."""

from pca_cli.analysis.analyses.adequacy import AdequacyAnalysis
from pca_cli.analysis.analyses.bootstrap import Bootstrap, BootstrapAnalysis
from pca_cli.analysis.analyses.calibration import CalibrationAnalysis
from pca_cli.analysis.analyses.clusters import ClusterAnalysis, Clusters
from pca_cli.analysis.analyses.criteria import Criteria, CriteriaAnalysis
from pca_cli.analysis.analyses.dominance import DominanceAnalysis
from pca_cli.analysis.analyses.explored_rows import ExplorerAnalysis
from pca_cli.analysis.analyses.filling import FillingAnalysis
from pca_cli.analysis.analyses.history import HistoryAnalysis
from pca_cli.analysis.analyses.judging import OutlierAnalysis
from pca_cli.analysis.analyses.near_ties import NearTiesAnalysis
from pca_cli.analysis.analyses.persistence import Persistence, PersistenceAnalysis
from pca_cli.analysis.analyses.plot_sample import PlotSampleAnalysis
from pca_cli.analysis.analyses.quantiles import QuantileAnalysis, Quantiles
from pca_cli.analysis.analyses.reliability import Reliability, ReliabilityAnalysis
from pca_cli.analysis.analyses.set_aside import SetAsideAnalysis
from pca_cli.analysis.analyses.supplementary import SupplementaryAnalysis
from pca_cli.analysis.finding import Finding
from pca_cli.analysis.interface import Analysis

ANALYSES: tuple[type[Analysis], ...] = (
    CriteriaAnalysis,
    NearTiesAnalysis,
    BootstrapAnalysis,
    AdequacyAnalysis,
    ReliabilityAnalysis,
    SupplementaryAnalysis,
    DominanceAnalysis,
    FillingAnalysis,
    SetAsideAnalysis,
    ClusterAnalysis,
    QuantileAnalysis,
    HistoryAnalysis,
    PersistenceAnalysis,
    CalibrationAnalysis,
    OutlierAnalysis,
    PlotSampleAnalysis,
    ExplorerAnalysis,
)
# The findings that a model file lists under `findings`. Those that format 2 had keep their own fields.
SAVED_FINDINGS: tuple[type[Finding], ...] = (Criteria, Bootstrap, Persistence, Reliability, Clusters, Quantiles)
