"""The models that a policy file can hold. Their fields are part of the file format."""

from policies.mazes.board_table import BoardTable
from policies.mazes.planner import Planner
from policies.models.agent_snapshots import CurvesOnly, GreedyTable
from policies.models.arms import Arms, BoundedArms, PosteriorArms, PreferredArms
from policies.models.n_tuples import NTuples
from policies.models.network import Network
from policies.models.q_table import AveragedTable, PlannedTable, QTable
from policies.models.recorded_episodes import RecordedEpisodes
from policies.models.softmax import Softmax
from policies.models.state_values import StateValues
from policies.models.tiles import Tiles
from policies.models.value_tables import ValueTables

AnyModel = (
    Network
    | Planner
    | QTable
    | ValueTables
    | Softmax
    | Tiles
    | NTuples
    | StateValues
    | PlannedTable
    | AveragedTable
    | Arms
    | BoundedArms
    | PosteriorArms
    | PreferredArms
    | GreedyTable
    | CurvesOnly
    | RecordedEpisodes
    | BoardTable
)
