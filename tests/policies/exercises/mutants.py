"""Small mutations of a solution, and a comparison of behavior that does not use the checks."""

import ast
import random
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.Gt],
    ast.GtE: [ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.Is: [ast.IsNot],
}
# Each name, of a variable or an attribute, is replaced with the others of its group.
NAME_GROUPS = [
    ["s", "s2", "a"],
    ["a2", "a"],
    ["r", "g"],
    ["terminated", "truncated"],
    ["alpha", "gamma", "epsilon"],
    ["q", "q2"],
    ["own", "other"],
    ["max", "min", "mean"],
    ["argmax", "argmin"],
    ["all", "any"],
    ["zeros", "ones"],
    ["log", "sqrt"],
]


class Mutant(NamedTuple):
    description: str  # "old line -> new line"
    code: str


def iterate_replacements(node):
    """Yield the nodes that can replace `node`."""

    def replace_fields(**fields):
        return type(node)(**dict(ast.iter_fields(node)) | fields)

    def list_other_names(name):
        return [it for group in NAME_GROUPS if name in group for it in group if it != name]

    match node:
        case ast.BinOp(left, op, right) | ast.BoolOp(op, [left, right]):
            yield from (replace_fields(op=other()) for other in OPERATORS[type(op)])
            yield from (left, right)
        case ast.AugAssign(target, op, value):
            yield from (replace_fields(op=other()) for other in OPERATORS[type(op)])
            yield from (ast.Assign([target], value, lineno=0), ast.Pass())
        case ast.Compare(ops=[op]):
            yield from (replace_fields(ops=[other()]) for other in OPERATORS[type(op)])
        case ast.UnaryOp(ast.Not(), operand):
            yield operand
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse, replace_fields(body=orelse, orelse=body))
        case ast.If():
            yield from (replace_fields(test=ast.Constant(each)) for each in (True, False))
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield from map(ast.Constant, (value + 1, value / 2 if value % 1 else value - 1))
        case ast.Name(name, ast.Load()):
            yield from (replace_fields(id=other) for other in list_other_names(name))
            if name in ("r", "reward", "next_value", "error"):
                yield from (parse_expression(f"{it}{name})") for it in ("abs(", "max(0, ", "int("))
        case ast.Attribute(_, name, ast.Load()):
            yield from (replace_fields(attr=other) for other in list_other_names(name))
            if name in ("n", "alpha", "gamma", "epsilon", "c", "planning_steps"):
                constants = {"n": ["3", "4"], "c": ["2"], "planning_steps": ["1"]}
                texts = [*constants.get(name, ["0.1"]), f"{ast.unparse(node)} - 1"]
                yield from map(parse_expression, texts)
        case ast.Call(ast.Name("reversed"), [argument]):
            yield argument
        case ast.Assign() | ast.Expr() | ast.For():
            yield ast.Pass()


def parse_expression(text):
    return ast.parse(text, mode="eval").body


def list_mutants(code):
    """Return each program that differs from `code` by one mutation in the body of a method."""
    tree = ast.parse(code)
    original, mutants = ast.unparse(tree), {}

    def mutate_child(container, key):
        node = container[key]
        if isinstance(node, list):
            for index in range(len(node)):
                mutate_child(node, index)
        elif isinstance(node, ast.AST):
            for container[key] in list(iterate_replacements(node)):
                mutated = ast.unparse(tree)
                for old, new in zip(original.splitlines(), mutated.splitlines(), strict=False):
                    if old != new:
                        mutants[mutated] = Mutant(f"{old.strip()} -> {new.strip()}", mutated)
                        break
            container[key] = node
            for field in node._fields:
                mutate_child(vars(node), field)

    for method in tree.body[-1].body:
        mutate_child(vars(method), "body")
    return list(mutants.values())


def trace_agent(code, exercise):
    """Return the actions and values of the agent in `code` on random problems, or None on an error.

    Every agent gets the same problems and the same random numbers.
    """
    trace = []
    try:
        for seed in range(8):
            exec(code, namespace := {})
            trace += trace_problem(namespace["Agent"], exercise, seed)
    except Exception:
        return None
    return trace


def trace_problem(agent_class, exercise, seed):
    rng, is_bandit = random.Random(seed), exercise.environment == "bandit"
    state_count, action_count = 1 if is_bandit else rng.randint(2, 7), rng.randint(2, 6)
    # [state][action] -> the mean reward, the next state, and whether it terminates
    outcomes = [
        [
            (rng.uniform(-9, 6), rng.randrange(state_count), is_bandit or rng.random() < 0.2)
            for _ in range(action_count)
        ]
        for _ in range(state_count)
    ]
    settings = {
        name: rng.randint(0, 4) if name == "planning_steps" else rng.uniform(0.1, 0.9)
        for name in exercise.defaults
    }
    spaces = Discrete(state_count), Discrete(action_count)
    agent = agent_class(*spaces, np.random.default_rng(seed), **settings)
    trace, state = [], 0
    for _ in range(60):
        action = agent.select_action(state, False)
        reward, next_state, terminated = outcomes[state][action]
        reward += rng.gauss(0, 1) * (exercise.name != "dyna-q")
        truncated = not terminated and rng.random() < 0.15
        agent.update(state, action, reward, next_state, terminated, truncated)
        trace += [action, *(round(float(it), 9) for it in agent.get_action_values(state))]
        state = next_state
        if terminated or truncated:
            state = rng.randrange(state_count)
            trace.append(agent.select_action(state, True))
    return trace
