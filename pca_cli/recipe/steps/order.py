"""Every kind of step, in the order in which they run. A new step needs its own file, an option and a line here."""

from pca_cli.recipe.steps.adjust import Adjust
from pca_cli.recipe.steps.categorical import Categorical
from pca_cli.recipe.steps.derive import Derive
from pca_cli.recipe.steps.diff import Diff
from pca_cli.recipe.steps.filter import Filters
from pca_cli.recipe.steps.group.step import Group
from pca_cli.recipe.steps.join import Join
from pca_cli.recipe.steps.log import Log
from pca_cli.recipe.steps.max_missing import MaxMissing
from pca_cli.recipe.steps.missing import Missing
from pca_cli.recipe.steps.rating_words import RatingWords
from pca_cli.recipe.steps.row_norm import RowNorm
from pca_cli.recipe.steps.savgol import Savgol
from pca_cli.recipe.steps.select import Select
from pca_cli.recipe.steps.step import PreparingStep, Step
from pca_cli.recipe.steps.top import Top
from pca_cli.recipe.steps.vst import Vst

PREPARING_STEPS: tuple[type[PreparingStep], ...] = (
    MaxMissing,
    RowNorm,
    Savgol,
    Log,
    Vst,
    Adjust,
    Diff,
    Top,
    Categorical,
    Missing,
)
OPENING_STEPS: tuple[type[Step], ...] = (Join, RatingWords, Derive, Filters)  # these read no rows
SHAPING_STEPS: tuple[type[Step], ...] = (*OPENING_STEPS, Group, Select)
STEPS = (*SHAPING_STEPS, *PREPARING_STEPS)
