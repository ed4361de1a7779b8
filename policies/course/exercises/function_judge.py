"""Judges a student's function by its values and, if it is a loss, by its gradients."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Floats
from policies.components.deferred_imports import torch
from policies.core.code_errors import UserCodeError
from policies.course.exercises.function_checks import Arguments, FunctionCheck
from policies.course.exercises.result import CheckResult, Mistake, create_failure
from policies.user_code.source import call_function

SIZES = (
    2,
    2,
    2,
    3,
    3,
    3,
    3,
    4,
    4,
    5,
    5,
    6,
    6,
    7,
    8,
    8,
)  # small first, so that a failure is legible
_CONSTANTS = ("rewards", "returns")  # no network computes them, so they take no gradient

Result = dict[str, Floats]  # "result", and "gradient for NAME" for each input that takes one


def judge_function(function: Callable[..., Any], check: FunctionCheck) -> CheckResult:
    rng = np.random.default_rng(0)
    cases = [check.create_arguments(size, rng) for size in SIZES]
    results = [_run_case(partial(call_function, function), case, check.is_loss) for case in cases]

    def solve_cases(mistake: Mistake | None) -> list[Result]:
        return [_run_case(partial(check.solve, mistake), case, check.is_loss) for case in cases]

    for case, actual, expected in zip(cases, results, solve_cases(None), strict=True):
        if name := _find_difference(actual, expected):
            mistakes = [
                each
                for each in check.mistakes
                if not any(map(_find_difference, results, solve_cases(each)))
            ]
            if name != "result" and not expected[name].any():  # whichever inputs it detaches
                mistakes = [Mistake.MISSING_DETACH]
            elif name != "result" and not actual[name].any():
                mistakes = [Mistake.NO_GRADIENT]
            lines = [f"  {key} = {_format_value(value)}" for key, value in case.items()]
            lines.append(f"  expected {name}: {_format_value(expected[name])}")
            lines.append(f"  actual   {name}: {_format_value(actual[name])}")
            return create_failure("\n".join([f"Its {name} is wrong for", *lines]), *mistakes[:1])
    checked = "values and gradients" if check.is_loss else "values"
    return CheckResult(True, f"Its {checked} are correct on {len(cases)} random inputs.")


def _run_case(function: Callable[..., Any], case: Arguments, is_loss: bool) -> Result:
    inputs, leaves = deepcopy(case), {}
    for name, value in case.items():
        if is_loss and isinstance(value, np.ndarray):
            inputs[name] = torch.tensor(
                value, dtype=torch.float32 if value.dtype == float else None
            )
            if value.dtype == float and name not in _CONSTANTS:
                leaves[name] = inputs[name].requires_grad_()
                inputs[name] = leaves[
                    name
                ].clone()  # which may be changed in place, as an output may
    output = function(*inputs.values())
    result = {"result": _convert_output(output)}
    if getattr(output, "requires_grad", False) and output.numel() == 1:
        output.backward()
    for name, leaf in leaves.items():
        gradient = torch.zeros_like(leaf) if leaf.grad is None else leaf.grad
        result[f"gradient for {name}"] = gradient.numpy()
    return result


def _convert_output(output: Any) -> Floats:
    try:
        if isinstance(output, dict):
            output = [output[key] for key in range(len(output))]
        if output is not None:
            return np.array(
                output.tolist() if hasattr(output, "tolist") else output, float
            ).squeeze()
    except (TypeError, ValueError, KeyError, RuntimeError):
        pass
    raise UserCodeError(f"the function must return numbers, not {type(output).__name__}")


def _find_difference(actual: Result, expected: Result) -> str:
    """Return the name of the first entry in which the two differ, or "" if none does."""
    for name, values in expected.items():
        if actual[name].shape != values.shape or not np.allclose(actual[name], values, 1e-4, 1e-4):
            return name
    return ""


def _format_value(value: object) -> str:
    if isinstance(value, dict):
        return "".join(f"\n    {key}: {each}" for key, each in value.items())
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        value = value.astype(float).round(4) + 0.0  # which turns -0.0 into 0.0
    return str(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
