"""One update of any algorithm, with its numbers filled in. Every number is the learner's own."""

import re
from collections.abc import Callable
from typing import NamedTuple

from textual.color import Color

from policies.core.update_trace import TracedStep, UpdateTrace, format_term
from tui.drawing.canvas import Canvas, wrap_text
from tui.theme import Palette


class _Line(NamedTuple):
    label: str
    text: str
    color: Color | None = None
    bold: bool = False


def _describe_step(step: TracedStep, palette: Palette) -> list[_Line]:
    if not step.action:
        return [_Line("backup", f"of S = {step.state}, from the model")]
    destination = f" to S' = {step.next_state}" if step.next_state else ""
    lines = [_Line("step", f"{step.action}, from S = {step.state}{destination}")]
    if step.explored:
        lines.append(_Line("", "selected at random: exploration", palette.warning))
    elif step.explored is not None:
        lines.append(_Line("", "the greedy action: exploitation", palette.muted))
    return lines


def _wrap_equation(text: str, width: int) -> list[str]:
    """Wrap `text` before equals signs, and inside an expression only if it exceeds `width`."""
    rows: list[str] = []
    for side in re.split(" (?==)", text):
        if rows and len(rows[-1]) + 1 + len(side) <= width:
            rows[-1] += f" {side}"
        else:
            rows += wrap_text(side, width)
    return rows


def _wrap_line(line: _Line, width: int, wrap: Callable[[str, int], list[str]]) -> list[_Line]:
    return [
        line._replace(label="" if index else line.label, text=text)
        for index, text in enumerate(wrap(line.text, width))
    ]


def _arrange_lines(canvas: Canvas, trace: UpdateTrace) -> tuple[list[list[_Line]], int, int]:
    """Return the groups of lines of `trace`, the width of their labels, and their row count.

    Symbols and numbers are on lines of their own or, if that is too tall, on one line.
    """
    palette = canvas.palette
    for is_compact, wrap in ((False, _wrap_equation), (True, _wrap_equation), (True, wrap_text)):
        groups = [_describe_step(trace.step, palette)] if trace.step else []
        for equation in trace.equations:
            symbols, numbers = trace.format_symbols(equation), trace.format_numbers(equation)
            name, result = equation.result, format_term(trace.terms[equation.result])
            color = palette.success if equation is trace.equations[-1] else palette.accent
            if symbols == numbers:  # words instead of a formula
                groups.append([_Line(name, f"= {result}, {symbols}", color, True)])
            elif is_compact:
                groups.append([_Line(name, f"= {symbols} = {numbers} = {result}", color)])
            else:
                groups.append(
                    [_Line(name, f"= {symbols}"), _Line("", f"= {numbers} = {result}", color, True)]
                )
        lines = [line for group in groups for line in group]
        label_width = 1 + max(len(line.label) for line in lines)
        groups = [
            [row for line in group for row in _wrap_line(line, canvas.width - label_width, wrap)]
            for group in groups
        ]
        row_count = len(wrap_text(trace.note, canvas.width)) + sum(map(len, groups))
        if row_count <= canvas.height:
            break
    return groups, label_width, row_count


def fits_equations(canvas: Canvas, trace: UpdateTrace) -> bool:
    return _arrange_lines(canvas, trace)[2] <= canvas.height


def draw_equations(canvas: Canvas, trace: UpdateTrace) -> None:
    groups, label_width, row_count = _arrange_lines(canvas, trace)
    gap = int(row_count + len(groups) <= canvas.height)
    y = max(0, (canvas.height - row_count - gap * len(groups) + gap) // 2)
    for group in groups:
        for line in group:
            canvas.write_text(0, y, line.label, canvas.palette.muted)
            canvas.write_text(label_width, y, line.text, line.color, bold=line.bold)
            y += 1
        y += gap
    canvas.write_paragraph(y, trace.note, canvas.palette.muted)
