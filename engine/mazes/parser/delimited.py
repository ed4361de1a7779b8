"""The reader for delimited fields, as spreadsheets, pandas and `numpy.savetxt` write them."""

import csv
from string import ascii_uppercase

from engine.mazes.parser.alphabets import (
    KNOWN_TOKENS,
    Symbols,
    has_explicit_floor,
    resolve_symbols,
)
from engine.mazes.parser.characters import SEPARATORS, read_characters
from engine.mazes.parser.tokens import (
    BLANK,
    Grid,
    Token,
    check_no_empty_row,
    check_rectangle,
    check_row_count,
    normalize_field,
)


def find_delimiter(lines: list[Token], legend: Symbols) -> str | None:
    """Return the delimiter of `lines`, or None if they have one character per cell."""
    text = "\n".join(line.text for line in lines if line.text.strip())
    delimiter = max(SEPARATORS + "\t", key=text.count)
    if delimiter in text or text.startswith('"'):
        return delimiter
    if any(len(word) > 1 and normalize_field(word) in legend for word in text.split()):
        return BLANK
    return None


def read_fields(
    lines: list[Token], delimiter: str, legend: Symbols, titled_edges: tuple[bool, bool]
) -> Grid:
    """Split `lines` into rows of fields. An empty field is floor, unless it only pads the grid.

    `titled_edges` says whether prose was dropped above and below `lines`.
    """
    filled = [
        index
        for index, line in enumerate(lines)
        if line.text.strip() or delimiter in line.text.strip(BLANK)
    ]
    body = lines[filled[0] : filled[-1] + 1]
    if delimiter in SEPARATORS:  # unlike tabs, these survive trimming, so an empty line is no row
        body = [line for line in body if line.text.strip()]
    grid = [_split_fields(line, delimiter) for line in body]
    if delimiter != BLANK and _has_packed_cells(grid, legend):
        if any('"' in line.text for line in body):  # rows of characters, one to a quoted field
            lines = [line._replace(text=line.text.replace('"', "")) for line in lines]
        return read_characters(lines, legend)

    grid = _strip_labels(grid, legend)
    body = body[len(body) - len(grid) :]
    occupied = [
        (row, token) for row, tokens in enumerate(grid) for token in tokens if token.text != BLANK
    ]
    if not occupied:
        raise body[0].create_error("the grid has no cells")
    top, bottom = occupied[0][0], occupied[-1][0] + 1
    check_row_count(body[top:bottom])
    symbols = resolve_symbols([token for _, token in occupied], legend)
    columns = {token.column for _, token in occupied}
    left, right = min(columns), max(columns)
    cropped = [
        [token for token in row if left <= token.column <= right] for row in grid[top:bottom]
    ]
    check_no_empty_row(body[top:bottom], cropped)

    if has_explicit_floor(symbols) and BLANK not in legend:
        if cropped != grid and any(token.text == BLANK for row in cropped for token in row):
            check_rectangle(cropped)
            raise body[0].create_error(
                "the empty rows or columns around the grid are ambiguous, since they may be "
                "floor or padding; delete them, or write all floor as '.'"
            )
        return cropped
    for edge, has_title in zip((0, -1), titled_edges, strict=True):
        if has_title and all(token.text == BLANK for token in grid[edge]):
            raise body[edge].create_error(
                "this empty row is ambiguous, since it may be floor or separate the grid from a "
                "title or note; delete that text, or write floor as '.'"
            )
    check_no_empty_row(body, grid)
    return grid


def _split_fields(line: Token, delimiter: str) -> list[Token]:
    try:
        fields = next(
            csv.reader([line.text.strip(BLANK)], delimiter=delimiter, skipinitialspace=True)
        )
    except csv.Error as error:
        raise line.create_error(f"this is not a valid CSV row: {error}") from None
    return [Token(normalize_field(text), line.line, index) for index, text in enumerate(fields, 1)]


def _has_packed_cells(grid: Grid, legend: Symbols) -> bool:
    """Return whether the fields of `grid` hold runs of cells, as in "P.W,", not single cells."""
    characters = KNOWN_TOKENS | legend.keys() | set(SEPARATORS)
    fields = [token.text for row in grid for token in row if token.text != BLANK]
    runs = [
        text
        for text in fields
        if (len(text) > 1 or text in SEPARATORS)
        and text not in legend
        and set("".join(text.split())) <= characters
    ]
    has_inner_blank = any(
        BLANK in "".join("x" if token.text != BLANK else BLANK for token in row).strip()
        for row in grid
    )
    is_mostly_runs = 2 * len(runs) >= len(fields)
    return bool(runs) and (is_mostly_runs or not (has_inner_blank or legend))


def _strip_labels(grid: Grid, legend: Symbols) -> Grid:
    """Drop a header row and an index column that count 0, 1, 2 or 1, 2, 3 or A, B, C."""
    cells = KNOWN_TOKENS | legend.keys()

    def are_labels(texts: list[str]) -> bool:
        return _is_counting(texts) and not set(texts) <= cells

    header = [token.text for token in grid[0]]
    if (
        header[0] == BLANK
        and _is_counting(header[1:])
        and _is_counting(_get_first_column(grid[1:]))
    ):
        return [row[1:] for row in grid[1:]]
    if len(grid) > 1 and are_labels(header):
        grid = grid[1:]
    return [row[1:] for row in grid] if are_labels(_get_first_column(grid)) else grid


def _get_first_column(grid: Grid) -> list[str]:
    return [row[0].text for row in grid if row]


def _is_counting(texts: list[str]) -> bool:
    numbers = [str(number) for number in range(len(texts) + 1)]
    return len(texts) > 1 and texts in (numbers[:-1], numbers[1:], [*ascii_uppercase[: len(texts)]])
