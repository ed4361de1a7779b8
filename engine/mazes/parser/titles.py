"""Titles, comments and notes around the grid.

A row with a typo must reach a reader, which reports it. So a line is dropped only if it is
clearly prose, or has one of a few fixed forms.
"""

import re

from engine.mazes.parser.alphabets import KNOWN_TOKENS, STANDARD, Symbols
from engine.mazes.parser.literals import LITERAL_START
from engine.mazes.parser.tokens import Token

_COMMENT_PREFIX = re.compile(r"\s*(#+ |//|; |% )")
_SEPARATORS = re.compile(r'[\s,;"]')
_WORD = re.compile(r"[^\W\d_]{2}")
_DIRECTIVE = re.compile(r"```\w*|sep=.?")  # a Markdown fence, or Excel's delimiter line
_DIMENSIONS = re.compile(r"(?:# )?([0-9]{1,3})(?:[ ,x×]+([0-9]{1,3}))?")


def strip_header(lines: list[Token], legend: Symbols) -> list[Token]:
    """Drop the lines up to the last title, and one empty line after it."""
    start = _find_end_of_prose(lines, legend)
    if start and set(lines[start].text.strip()) in ({"-"}, {"="}):
        next_text = lines[start + 1].text if start + 1 < len(lines) else ""
        if "-" in lines[start].text and len(lines[start].text) == len(next_text):
            raise lines[start].create_error(
                "this line is ambiguous, since it may underline the title or be a row of pits; "
                "put an empty line between the title and the grid"
            )
        start += 1
    filled = [index for index in range(start, len(lines)) if lines[index].text.strip()]
    if _states_row_count([lines[index].text.strip() for index in filled]):
        start = filled[0] + 1
    return _drop_lines(lines, start)


def strip_footer(lines: list[Token], legend: Symbols) -> list[Token]:
    """Drop the lines from the first note below the grid, and one empty line before it."""
    return _drop_lines(lines[::-1], _find_end_of_prose(lines[::-1], legend))[::-1]


def _drop_lines(lines: list[Token], count: int) -> list[Token]:
    has_separator = 0 < count < len(lines) - 1 and not lines[count].text
    return lines[count + has_separator :]


def _find_end_of_prose(lines: list[Token], legend: Symbols) -> int:
    """Return the index after the last prose line above the grid; 0 if there is no grid."""
    end = 0
    for index, line in enumerate(lines):
        next_text = lines[index + 1].text if index + 1 < len(lines) else ""
        if _is_prose(line.text, next_text, legend):
            end = index + 1
        elif _SEPARATORS.sub("", line.text) not in ("", "#"):
            return end
    return 0


def _is_prose(text: str, next_text: str, legend: Symbols) -> bool:
    if _DIRECTIVE.fullmatch(text.strip()):
        return True
    if not _WORD.search(text) or LITERAL_START.match(text):
        return False
    comment = _COMMENT_PREFIX.match(text)
    body = text[comment.end() :] if comment else text
    for token in sorted(legend, key=len, reverse=True):
        if len(token) > 1:
            body = body.replace(token, ".")
    characters = _SEPARATORS.sub("", body)
    cell_count = sum(character in STANDARD or character in legend for character in characters)
    letters = set(filter(str.isalpha, characters)) - KNOWN_TOKENS - legend.keys()
    if comment and letters and "#" not in body and re.search(r"[^\W\d_]{3}", body):
        return True
    if cell_count > 0 and len(text) == len(next_text):
        return False  # as wide as the grid, and partly cells
    is_mostly_text = len(letters) >= 2 and 2 * cell_count < len(characters)
    return is_mostly_text and not _is_row_of_fields(text, next_text, legend)


def _is_row_of_fields(text: str, next_text: str, legend: Symbols) -> bool:
    """Return whether `text` has as many fields as `next_text`, with a cell or a repeated word."""
    pattern = r"[,;\t]" if re.search(r"[,;\t]", next_text) else r" +"
    fields, next_fields = (re.split(pattern, each.strip(" ")) for each in (text, next_text))
    words = [word for field in fields if (word := field.strip(' "'))]
    has_cell = any(word in STANDARD or word in legend for word in words)
    return len(fields) == len(next_fields) and (has_cell or len(set(words)) < len(words))


def _states_row_count(texts: list[str]) -> bool:
    """Return whether the first of `texts` is a size such as "5 7" that fits the other rows."""
    match = _DIMENSIONS.fullmatch(texts[0]) if len(texts) > 2 else None
    if not match or str(len(texts) - 1) not in match.groups():
        return False
    # In a grid of digits, a line with as many values as the next is a row.
    return not any(
        len(re.findall(pattern, texts[0])) == len(re.findall(pattern, texts[1])) > 1
        for pattern in (r"[^\s,]+", r"[^\s,]")
        if re.search("[0-9]", texts[1])
    )
