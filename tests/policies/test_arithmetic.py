"""The arithmetic that a Predict challenge takes as an answer."""

import re

import pytest

from engine import InputError
from policies.course.challenges.arithmetic import evaluate_arithmetic


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3/4", 0.75),
        ("0,75", 0.75),
        ("-.5", -0.5),
        ("007", 7),
        ("1e-2", 0.01),
        ("0.5*(1+2)", 1.5),
        ("−1 + 2 × 3 ÷ 4", 0.5),
        ("2x3", 6),
        ("1--2", 3),
        ("-2^2", -4),
        ("2**-1", 0.5),
        ("0.5²", 0.25),
        ("-2 + 0.5[-1 + 0.5(4) − -2]", -0.5),
        ("(1+1)(2+3)", 10),
    ],
)
def test_arithmetic_is_evaluated(text, expected):
    assert evaluate_arithmetic(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "missing or extra") for text in ("", "1 2", "1.2.3", "(1", "1+", "()", "7//2")),
        ("(*1)", "missing or extra"),
        ("1/(2-2)", "divides by zero"),
        *((text, "too large, or") for text in ("9^9^9^9", "1e999", "1e200*1e200", "(-1)^0.5")),
        ("50%", "not '%'"),
        ("0.5⁴", "not '⁴'"),
        ("print(1)", "not 'p'"),
        ("-" * 200 + "1", "201 characters; the limit is 200"),
    ],
)
def test_anything_else_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        evaluate_arithmetic(text)
