"""The meanings of tokens: the built-in alphabets, and the user's legend, which overrides them.

Both map a token to one of the five symbols that `str(maze)` writes.
"""

import re
import reprlib
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine.errors import InputError
from engine.mazes.parser.tokens import BLANK, NUMBER, Token, normalize_field

PLAYER, GOAL, PIT, WALL, FLOOR = "P+-W."
SYMBOL_NAMES = {"player": PLAYER, "goal": GOAL, "pit": PIT, "wall": WALL, "floor": FLOOR}
EXAMPLE_LEGEND = "'0=.,1=W,2=P,3=+'"

Symbols = dict[str, str]  # token -> symbol


class Alphabet(NamedTuple):
    # Takes the count of each token, and whether any is a goal in the standard alphabet or legend.
    matches: Callable[[Counter[str], bool], bool]
    symbols: Symbols
    ambiguous: dict[str, str] = {}  # token -> why it needs a legend


def _create_symbols(player: str, goal: str, pit: str, wall: str, floor: str) -> Symbols:
    groups = {PLAYER: player, GOAL: goal, PIT: pit, WALL: wall, FLOOR: floor + BLANK}
    return {token: symbol for symbol, tokens in groups.items() for token in tokens}


STANDARD = _create_symbols("PpSs", "+Gg", "-Hh", "Ww#█*%", ".Ff")

# The first that matches is used.
ALPHABETS = {
    "Pacman": Alphabet(
        lambda counts, _: all(counts[token] for token in "%P.") and not counts["+"],
        _create_symbols("P", ".", "", "%", ""),
        {"o": "a Pacman capsule"} | dict.fromkeys("G1234", "a Pacman ghost"),
    ),
    "CS50": Alphabet(
        lambda counts, _: counts["A"] > 0 and not any(counts[token] for token in "PpSs"),
        _create_symbols("A", "B", "", "#█", "."),
    ),
    "E for exit": Alphabet(
        lambda counts, has_goal: counts["E"] == 1 and not has_goal, STANDARD | {"E": GOAL}
    ),
    "F for finish": Alphabet(
        lambda counts, has_goal: counts["F"] == 1 and not (has_goal or counts["."] or counts["H"]),
        STANDARD | {"F": GOAL},
    ),
    "standard": Alphabet(lambda *_: True, STANDARD),
}
KNOWN_TOKENS = {token for alphabet in ALPHABETS.values() for token in alphabet.symbols}


def parse_legend(legend: str) -> Symbols:
    """Parse comma-separated TOKEN=CELL entries. An empty TOKEN is a space or an empty field."""
    symbols: Symbols = {}
    for entry in filter(str.strip, legend.split(",")):
        token, separator, cell = entry.rpartition("=")
        token, cell = normalize_field(token), normalize_field(cell)
        prefix = f"legend entry {reprlib.repr(entry.strip())}"
        if not separator or re.search(r"=.*[\s;]", token):
            raise InputError(f"{prefix} is not one TOKEN=CELL; a legend is like {EXAMPLE_LEGEND}")
        symbol = SYMBOL_NAMES.get(cell.lower()) or STANDARD.get(cell)
        if symbol is None or cell == BLANK:
            raise InputError(f"{prefix} names no cell; use {_format_symbols()}")
        if symbols.setdefault(token, symbol) != symbol:
            raise InputError(f"{prefix} gives {reprlib.repr(token)} a second meaning")
    return symbols


def resolve_symbols(tokens: Sequence[Token], legend: Symbols) -> Symbols:
    """Return the symbol of each of `tokens`, or raise at the first unknown or ambiguous one."""
    counts = Counter(token.text for token in tokens)
    has_goal = any((STANDARD | legend).get(text) == GOAL for text in counts)
    alphabet = next(each for each in ALPHABETS.values() if each.matches(counts, has_goal))
    symbols = alphabet.symbols | legend

    causes = {}
    for text in counts.keys() - legend.keys():
        name = reprlib.repr(text)
        if text in alphabet.ambiguous:
            causes[text] = (
                f"{name} is {alphabet.ambiguous[text]}, which a maze does not have; "
                f"map it to a cell, as in --legend '{text}=floor'"
            )
        elif text not in symbols and NUMBER.fullmatch(text):
            causes[text] = (
                f"{name} is a number, and the meaning of digits differs by source; "
                f"map each to a cell, as in --legend {EXAMPLE_LEGEND}"
            )
        elif text not in symbols:
            causes[text] = f"{name} is not a cell; use {_format_symbols()}, or give a --legend"
        elif text == "." and symbols[text] == GOAL and counts[text] > 1:
            causes[text] = (
                f"{counts[text]} Pacman dots are ambiguous, since they may be goals or floor; "
                "use --legend '.=goal' to make each a goal"
            )
        elif text in "*%" and any(counts[wall] for wall in "Ww#█%" if wall not in (text, *legend)):
            causes[text] = (
                f"{name} is ambiguous beside another wall character, since it may mark a route "
                f"or an item; map it to a cell, as in --legend '{text}=floor'"
            )
    for token in tokens:
        if token.text in causes:
            raise token.create_error(causes[token.text])
    return {text: symbols[text] for text in (*counts, BLANK)}


def has_explicit_floor(symbols: Symbols) -> bool:
    """Return whether `symbols` has a visible token for floor, so that blanks need not be cells."""
    return any(symbol == FLOOR and text != BLANK for text, symbol in symbols.items())


def _format_symbols() -> str:
    return ", ".join(f"{symbol} {name}" for name, symbol in SYMBOL_NAMES.items())
