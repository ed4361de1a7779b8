"""What Play asks the view of a game to show on its board."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from policies.games.analysis import Analysis
from policies.games.review import GameReview


class PlayScene(NamedTuple):
    state: Any
    actions: list[int]  # which led to `state`
    cursor: int | None  # an action
    is_user_turn: bool
    animation_frames: int  # until the last move is in place
    analysis: Analysis | None  # of `state`
    suggested_action: int | None
    review: GameReview | None  # of the whole game
    highlighted_cells: Sequence[Any]  # of a `ValueTerm`
