"""Evaluates the arithmetic that a student types as an answer. The text is never run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable

from engine import InputError

MAX_LENGTH = 200  # characters, which also limits the depth of the syntax tree

_PYTHON_SYMBOLS = str.maketrans(
    {"^": "**", "²": "**2", "³": "**3", "÷": "/", ",": ".", "[": "(", "]": ")"}
    | dict.fromkeys("×·⋅xX", "*")
    | dict.fromkeys("−–—", "-")
)
_TOKEN = re.compile(
    r"(?P<number>(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)|(?P<symbol>\*\*|[-+*/()])|(?P<unknown>\S)"
)
_OPERATIONS: dict[type[ast.AST], Callable[..., float]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,  # `**` could return a complex number
}


def evaluate_arithmetic(text: str) -> float:
    """Return the value of `text`, such as "3/4" or "−1 + 0,5 [2 × 3]", or raise `InputError`."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the answer has {len(text):,} characters; the limit is {MAX_LENGTH}")
    source = _translate_to_python(text)
    try:
        value = _evaluate_node(ast.parse(source, mode="eval").body)
    except SyntaxError:
        raise InputError(f"{text!r} has a missing or extra number, operator or bracket") from None
    except ZeroDivisionError:
        raise InputError(f"{text!r} divides by zero") from None
    except (OverflowError, ValueError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{text!r} is too large, or is not a real number")
    return value


def _translate_to_python(text: str) -> str:
    """Return `text` in Python's notation, in which every number is a float."""
    tokens: list[str] = []
    follows_operand = False
    for match in _TOKEN.finditer(text.translate(_PYTHON_SYMBOLS)):
        if match["unknown"]:
            raise InputError(f"use only numbers, + - * / ^ and brackets, not {match[0]!r}")
        if follows_operand and match[0] == "(":  # as in the book's α [target − estimate]
            tokens.append("*")
        tokens.append(repr(float(match[0])) if match["number"] else match[0])
        follows_operand = bool(match["number"]) or match[0] == ")"
    return " ".join(tokens)


def _evaluate_node(node: ast.expr) -> float:
    match node:
        case ast.Constant(float(value)):
            return value
        case ast.Name("inf"):  # the `repr` of a number beyond the range of a float
            raise OverflowError
        case ast.UnaryOp(operation, operand):
            return _OPERATIONS[type(operation)](_evaluate_node(operand))
        case ast.BinOp(left, operation, right):
            return _OPERATIONS[type(operation)](_evaluate_node(left), _evaluate_node(right))
    raise SyntaxError  # such as "()", which Python reads as a tuple
