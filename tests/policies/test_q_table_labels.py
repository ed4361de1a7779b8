"""Importing Q-tables whose rows and columns are labeled."""

import pickle

import numpy as np
import pytest

from engine import InputError
from policies.storage.importers import import_files
from policies.storage.importers.q_table import read_q_table
from policies.training.job import Job

# For cliff-walking: 4 rows of 12 cells, and the actions up, down, left, right.
TABLE = np.arange(48 * 4).reshape(48, 4) / 8 - 30
SHUFFLED_STATES = np.random.default_rng(0).permutation(48).tolist()
SHUFFLED_ACTIONS = {"right": 3, "up": 0, "left": 2, "down": 1}


def read_table(data, environment="cliff-walking"):
    parameters, notes = read_q_table(data, Job.from_names(environment).task)
    return parameters.weights["q"], notes


def write_table(header, label, actions=range(4), states=SHUFFLED_STATES, delimiter=","):
    """`label` is a template over the state, its row and its column."""
    lines = [header] * bool(header)
    for index, state in enumerate(states):
        row, column = divmod(state, 12)
        fields = dict(s=state, r=row, c=column, s1=state + 1, r1=row + 1, c1=column + 1, i=index)
        values = [str(TABLE[state, action]) for action in actions]
        lines.append(delimiter.join([label.format(**fields), *values]))
    return "\n".join(lines).encode()


@pytest.mark.parametrize(
    ("heading", "label"),
    [
        *(("state", label) for label in ("s{s}", "state {s}", "S-{s}", "{s}.0", "{s1}")),
        *(("state", label) for label in ('"({r}, {c})"', "({r}, {c})", "[{r} {c}]", "{r}_{c}")),
        ("state", '"(np.int64({r}), np.int64({c}))"'),
        ("state", "c{c}r{r}"),
        ("", "({r1},{c1})"),
        ("Zustand", "s{s}"),
        ("row,col", "{r},{c}"),
        ("Column,Row", "{c},{r}"),
        ('"(col, row)"', '"({c}, {r})"'),
        (",state_id", "{i},{s}"),
        (",square", "{i},s{s}"),
        (",row,column", "{i},{r},{c}"),
        ("tile,number", "F,{s}"),
        (None, "s{s}"),
        (None, "{r},{c}"),
        (None, "({r}, {c})"),
    ],
)
def test_shuffled_rows_are_ordered_by_their_labels(heading, label):
    header = heading is not None and f"{heading},up,down,left,right"
    assert np.array_equal(read_table(write_table(header, label))[0], TABLE)


@pytest.mark.parametrize("delimiter", [" ", "\t", ";"])
def test_a_label_with_a_comma_and_a_space_does_not_decide_the_delimiter(delimiter):
    data = write_table(
        "state up down left right".replace(" ", delimiter), "({r}, {c})", delimiter=delimiter
    )
    assert np.array_equal(read_table(data)[0], TABLE)


@pytest.mark.parametrize(
    "header",
    [
        *(
            ",".join(template.format(name) for name in SHUFFLED_ACTIONS)
            for template in ("Q_{}", "action_{}", '"Q(s,{})"', "Q(s, {})", "{} value", "q{}")
        ),
        *("R,U,L,D", "East,North,West,South", "E,N,W,S", "→,↑,←,↓"),
        *("a3,a0,a2,a1", "3,0,2,1", "Q4,Q1,Q3,Q2", "0 (right),1 (up),2 (left),3 (down)"),
    ],
)
def test_shuffled_columns_are_ordered_by_their_headings(header):
    data = write_table(f"state,{header}", "{s}", SHUFFLED_ACTIONS.values())
    assert np.array_equal(read_table(data)[0], TABLE)


def test_visit_counts_are_not_taken_for_values():
    header = "s,n_up,n_down,n_left,n_right,q_up,q_down,q_left,q_right"
    assert np.array_equal(read_table(write_table(header, "{s},1,2,3,4"))[0], TABLE)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (write_table("state,oben,unten,links,rechts", "{s}"), "line 1 does not say which column"),
        (write_table("state,Q_up,Q_down,Q_left,Q_rihgt", "{s}"), "names no column for right"),
        (write_table("state,up,down,left,right,up", "{s}", [0, 1, 2, 3, 0]), "several columns"),
        (write_table("x,y,up,down,left,right", "{r},{c}"), "x and y can each be the row"),
        (write_table("state,up,down,left,right", "({c}, {r})"), r"from \(0, 0\) to \(3, 11\)"),
        (write_table("state,up,down,left,right", "ice"), "the label 'ice' names no state"),
        (write_table("", "s{s}", states=[*range(47), 5]), "2 rows are for the state 's5'"),
        (write_table("", "s{s}", states=range(16)), "16 of this environment's 48 states"),
        (b"state,up,down,left,right\nr0c0,?,?,?,?\nr0c1,1,2,3,4", "line 2: '.' is not a finite"),
        (pickle.dumps({"start": [1, 2, 3, 4]}), "'start' names no state"),
        (pickle.dumps({(0, "jump"): 1.0}), "its keys for actions are jump"),
        (pickle.dumps({0: [1, 2, 3, 4], 48: [1, 2, 3, 4]}), "'48' is not among the states"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_labels_that_are_ambiguous_or_do_not_fit_are_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read_table(data)


def list_entries():
    return [
        (state, name, action, TABLE[state, action])
        for state in SHUFFLED_STATES
        for name, action in SHUFFLED_ACTIONS.items()
    ]


@pytest.mark.parametrize(
    "table",
    [
        {divmod(state, 12): TABLE[state] for state in SHUFFLED_STATES},
        {f"s{state}": TABLE[state].tolist() for state in SHUFFLED_STATES},
        {np.int64(state): TABLE[state] for state in SHUFFLED_STATES},
        {(state, np.int64(action)): value for state, _, action, value in list_entries()},
        {(divmod(state, 12), name): value for state, name, _, value in list_entries()},
        {(*divmod(state, 12), action): value for state, _, action, value in list_entries()},
        {
            state: {name: TABLE[state, action] for name, action in SHUFFLED_ACTIONS.items()}
            for state in SHUFFLED_STATES
        },
    ],
)
def test_a_pickled_dict_is_ordered_by_its_keys(table):
    assert np.array_equal(read_table(pickle.dumps(table))[0], TABLE)


def test_a_gymnasium_tuple_is_a_label_and_missing_states_are_reported():
    data = b'state,Q_hit,Q_stick\n"(14, 10, True)",0.5,-0.25\n"(20, 1, False)",-1,0.75\n'
    table, notes = read_table(data, "gym:Blackjack-v1")
    assert table.reshape(32, 11, 2, 2)[[14, 20], [10, 1], [1, 0]].tolist() == [
        [-0.25, 0.5],
        [0.75, -1],
    ]
    assert "It has 2 of the 704 states; assumed 0 for the rest" in notes


@pytest.mark.parametrize("environment", ["cliff-walking", "dyna-maze", "maze"])
def test_an_imported_q_table_can_be_continued(environment, tmp_path):
    state_count = Job.from_names(environment, "q-learning").task.observation_space.n
    np.save(path := tmp_path / "q.npy", table := np.ones((state_count, 4)))
    learner = Job.from_parent(import_files([path], environment_id=environment).run).create_learner()
    assert np.array_equal(learner.get_parameters().weights["q"], table)
