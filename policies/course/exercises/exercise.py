"""The description of an exercise."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Exercise:
    name: str
    title: str
    section: str  # of Sutton and Barto, or else another reading
    summary: str
    environment: str  # on which to train a solution
    check: str  # the entry point of its check, within this package
    defaults: Mapping[str, float] = field(hash=False)  # the starter's keyword arguments
    instructions: str  # all that a solution must do, for the starter's docstring
    signature: str = ""  # if it asks for this function, and not for an agent

    @property
    def file_name(self) -> str:
        return f"{self.name.replace('-', '_')}.py"

    @property
    def reading(self) -> str:
        is_number = self.section[0].isdigit()
        return f"Sutton and Barto, section {self.section}" if is_number else self.section
