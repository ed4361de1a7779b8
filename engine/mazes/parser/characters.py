"""The reader for one character per cell. Its work is to decide which spaces are floor."""

import math
import re

from engine.mazes.cells import MAX_SIDE
from engine.mazes.parser.alphabets import PIT, WALL, Symbols, has_explicit_floor, resolve_symbols
from engine.mazes.parser.tokens import (
    BLANK,
    Grid,
    Token,
    check_no_empty_row,
    check_row_count,
)

SEPARATORS = ",;"
_FIX = "write floor as '.'"


def read_characters(lines: list[Token], legend: Symbols) -> Grid:
    """Split `lines`, which may have blank lines at either end, into rows of characters."""
    filled = [index for index, line in enumerate(lines) if not all(map(_is_separator, line.text))]
    if not filled:
        raise lines[0].create_error("the grid has no cells")
    start, stop = filled[0], filled[-1] + 1
    body = lines[start:stop]
    check_row_count(body)
    _check_no_multicharacter_token(body, legend)
    grid = [
        [token for token in _split_line(line) if not _is_separator(token.text)] for line in body
    ]
    symbols = resolve_symbols([token for row in grid for token in row], legend)
    if BLANK not in legend and has_explicit_floor(symbols) and _are_spaces_separators(body, grid):
        check_no_empty_row(body, grid)
        return grid

    _check_no_separators(body)
    drawing = _Drawing(body, symbols)
    stride = 1 if BLANK in legend else drawing.find_stride()
    width = drawing.find_width()
    drawing.check_margins(width)
    columns = range(drawing.left if stride > 1 else 0, width, stride)[: MAX_SIDE + 1]

    # Beside an open side, a line of spaces as wide as the grid is a row of floor.
    if not drawing.is_closed_on_right:
        while start > 0 and lines[start - 1].text == BLANK * width:
            start -= 1
        while stop < len(lines) and lines[stop].text == BLANK * width:
            stop += 1
    if any(BLANK in line.text or len(line.text) < width for line in body):
        drawing.check_empty_lines(lines[:start][-1:], lines[stop:][:1])
    return [
        [
            Token(line.text[column : column + 1].strip() or BLANK, line.line, line.column + column)
            for column in columns
        ]
        for line in lines[start:stop]
    ]


def _check_no_separators(lines: list[Token]) -> None:
    for line in lines:
        if match := re.search(r"[,;]|[^\S ]", line.text.rstrip()):
            name = "a tab" if match[0] == "\t" else repr(match[0])
            token = line._replace(column=line.column + match.start())
            raise token.create_error(f"{name}, where spaces are floor; {_FIX}")


def _is_separator(character: str) -> bool:
    return character.isspace() or character in SEPARATORS


def _split_line(line: Token) -> list[Token]:
    return [Token(text, line.line, column) for column, text in enumerate(line.text, line.column)]


def _check_no_multicharacter_token(lines: list[Token], legend: Symbols) -> None:
    for text in legend:
        for line in lines:
            if len(text) > 1 and text in line.text:
                raise line._replace(column=line.column + line.text.index(text)).create_error(
                    f"{text!r} is ambiguous, since it may be one cell or several; "
                    "separate the cells with commas"
                )


def _are_spaces_separators(lines: list[Token], grid: Grid) -> bool:
    """Return whether the spaces in `lines` only separate cells, rather than fill ragged rows."""
    columns = [
        [token.column - line.column for token in row] for line, row in zip(lines, grid, strict=True)
    ]
    misaligned = [line for line, row in zip(lines, columns, strict=True) if row != columns[0]]
    if not misaligned or len({len(line.text) for line in lines}) > 1:
        return True
    if any(_is_separator(text) for line in lines for text in set(line.text) - {BLANK}):
        return True
    if len(set(map(len, grid))) == 1:
        raise misaligned[0].create_error(
            f"the spaces are ambiguous, since they may be floor or separate cells; {_FIX}"
        )
    return False


class _Drawing:
    """Lines in which a character's position is its column, since spaces may be floor."""

    def __init__(self, lines: list[Token], symbols: Symbols) -> None:
        self.lines = lines
        texts = [line.text.rstrip() for line in lines]
        self.left = min(len(text) - len(text.lstrip()) for text in texts if text)
        self.right = max(map(len, texts))
        # The symbols inside the bounding box, without trailing spaces.
        self.rows = [
            "".join(text if text == BLANK else symbols[text] for text in row[self.left :])
            for row in texts
        ]
        self.has_trailing_spaces = any(line.text.endswith(BLANK) for line in lines)
        self.is_closed_on_right = all(
            len(row) == self.right - self.left and row.endswith(WALL) for row in self.rows
        )
        self.is_framed = len(lines) > 2 and all(
            row[0] == row[-1] == WALL and 2 * row.count(WALL) > len(row)
            for row in (self.rows[0], self.rows[-1])
        )

    def find_stride(self) -> int:
        """Return the distance between cells: 2 in "# # #", where spaces also separate."""
        stride = math.gcd(
            *(column for row in self.rows for column, text in enumerate(row) if text != BLANK)
        )
        if stride < 2 or not any(WALL in row or PIT in row for row in self.rows):
            return 1
        rows = [row.ljust(self.right - self.left)[::stride] for row in self.rows]
        full_rows = [row for row in rows if BLANK not in row]
        if any(row.count(WALL) + row.count(PIT) > 2 for row in full_rows):
            return stride
        if stride > 2:
            return 1
        if full_rows == rows:
            return stride
        raise self.lines[0].create_error(
            "every second column is empty, which is ambiguous, since it may be floor or only "
            f"separate cells; {_FIX}"
        )

    def find_width(self) -> int:
        """Return the width to which lines are padded, since editors trim trailing spaces."""
        lengths = [len(line.text) for line in self.lines]
        if len(set(lengths)) == 1 and not self.is_closed_on_right:
            return lengths[0]
        width = len(self.rows[0])
        has_frame_width = self.is_framed and width == len(self.rows[-1])
        for line, row in zip(self.lines, self.rows, strict=True):
            # Trimming cannot lengthen a row, and would hardly leave a wall one cell short.
            is_mistyped = len(row) > width or (len(row) == width - 1 and row.endswith(WALL))
            if has_frame_width and is_mistyped and len(line.text) != self.left + width:
                raise line._replace(column=self.left + min(width, len(row)) + 1).create_error(
                    f"this row has {len(row)} cells and the first has {width}"
                )
            if len(line.text) > self.right and not (self.is_framed or self.is_closed_on_right):
                raise line._replace(column=self.right + 1).create_error(
                    f"trailing spaces are ambiguous in rows of different lengths; {_FIX}"
                )
        return self.right

    def check_margins(self, width: int) -> None:
        """Reject a margin of spaces that, read as floor, would join two gaps in an outer wall."""
        for has_margin, column in (
            (self.left > 0, self.left),
            (width > self.right, self.right - 1),
        ):
            side = "".join(row.ljust(self.right)[column - self.left] for row in self.rows)
            if has_margin and self.is_framed and len(side.replace(WALL, "")) > 1:
                raise self.lines[0].create_error(
                    "the spaces outside the outer wall are ambiguous, since they may be floor "
                    f"or a margin; delete them, or {_FIX}"
                )

    def check_empty_lines(self, above: list[Token], below: list[Token]) -> None:
        """Reject an empty line that may be either a trimmed row of floor or no row at all."""
        empty = [line for line in self.lines if not line.text]
        is_double_spaced = len(empty) > 1 and not any(self.rows[1::2])
        suspects = empty if self.is_framed or is_double_spaced else []
        if not self.has_trailing_spaces:
            for lines, row in ((above, self.rows[0]), (below, self.rows[-1])):
                if 2 * row.count(WALL) <= self.right - self.left and not self.is_framed:
                    suspects += [line for line in lines if not line.text]
        if suspects:
            raise suspects[0].create_error(
                "empty lines are ambiguous where spaces are floor, since they may be trimmed "
                f"rows of floor; delete them, or {_FIX}"
            )
