"""Every kind of step, in the order in which they run. A new step needs its own file, an option and a line here."""

from pca_cli.recipe.steps.categorical import Categorical
from pca_cli.recipe.steps.derive import Derive
from pca_cli.recipe.steps.diff import Diff
from pca_cli.recipe.steps.filter import Filters
from pca_cli.recipe.steps.group.step import Group
from pca_cli.recipe.steps.join import Join
from pca_cli.recipe.steps.log import Log
from pca_cli.recipe.steps.max_missing import MaxMissing
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.row_norm import RowNorm
from pca_cli.recipe.steps.savgol import Savgol
from pca_cli.recipe.steps.select.step import Select
from pca_cli.recipe.steps.step import PreparingStep, Step
from pca_cli.recipe.steps.top import Top

PREPARING_STEPS: tuple[type[PreparingStep], ...] = (MaxMissing, RowNorm, Savgol, Log, Diff, Top, Categorical, Missing)
STEPS: tuple[type[Step], ...] = (Join, Derive, Filters, Group, Select, *PREPARING_STEPS)
