"""Connect Four agents, as plain data and functions for the app and the command line.

A position is a string of column digits, such as "4453". A *column* here is 1 to 7, as users see it;
an *action* of `engine.games.connect_four.ConnectFour` is 0 to 6; a *cell* is `(action, row)` from
the bottom left. That module also has `get_discs`, `find_winner` and `find_winning_line`. Values run
from -1 (a loss) to 1 (a win). An illegal or finished position raises `InputError`.

Analysis: `policy.ConnectFourPolicy`, which is `Run.policy`
    `analyze_position(moves, simulations, should_stop)` -> `analysis.Analysis`: each column's
        learned value, visits and proven result, the best columns and the expected line.
    `explain_value(moves)` -> the lines that weigh most in the last move's value, with their cells.
    `evaluate_game(moves, simulations)` -> the first player's value before and after each move.
    With `simulations=0` these take under a millisecond a position and never load numba. A search
    belongs on a thread: it releases the GIL and polls `should_stop` every few milliseconds. The
    first one compiles for some seconds unless the code is cached; `analysis.compile_search()` does
    that in advance, and cannot be interrupted, so give it a daemon thread.

Play: `levels` and `matches`
    `list_levels(history)` -> `LEVEL_COUNT` `Level`s from weakest to strongest, each with a `name`,
        the `episodes` of its checkpoint and a `player`. A level keeps its index as a run grows.
    `level.player.select_column(moves, rng, should_stop)` -> its move.
    `measure_ratings(levels, should_stop)` -> an Elo rating for each, by a few seconds of play.
    `play_games(first, second, game_count, seed)` -> the results of varied games.

An opponent from an empty data directory
    Submit `Job.from_names("connect-four")` to the `WorkerPool`. The worker compiles, trains, and
    saves to `JobHandle.path` after 2 s and then every 2 to 8 s, atomically. `read_run` on that path
    takes some tens of milliseconds; repeat it when the file's modification time changes. The first
    levels do not search, so they need no compilation in the app.

Train
    `ProgressReport.preview` is a `policy.SelfPlayPreview`: a greedy game under the present weights.
    `ProgressReport.trace.scene` is an `update_trace.AfterstateGameScene`: a training game, with
    an `UpdateTrace` for each move. Beside the terms of its equations, that has "α" and "new V(S)".
    One step of the learner is a batch of games, of which the scene shows the last.
"""
