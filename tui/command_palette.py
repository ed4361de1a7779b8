"""Commands for Textual's palette, derived from the key bindings."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from textual.app import SystemCommand
from textual.await_complete import AwaitComplete
from textual.command import CommandPalette, DiscoveryHit, Hits
from textual.keys import format_key
from textual.screen import Screen
from textual.system_commands import SystemCommandsProvider

from tui.keys import get_active_bindings


class OrderedCommands(SystemCommandsProvider):
    async def discover(self) -> Hits:
        """Yield the commands in the app's order, which the base class would sort by title."""
        for command in self.app.get_system_commands(self.screen):
            if command.discover:
                yield DiscoveryHit(command.title, command.callback, help=command.help)


class SingleUsePalette(CommandPalette):
    def dismiss(self, result: None = None) -> AwaitComplete:
        """Dismiss only once: Escape right after Enter would also remove the page below."""
        return super().dismiss(result) if self.is_active else AwaitComplete()


def list_binding_commands(screen: Screen[Any]) -> Iterator[SystemCommand]:
    """Yield a command for each action that a key would run on `screen` now.

    Moves appear only in search results. Those are the grouped bindings, the focused widget's, the
    undocumented ones, and an Enter that has no label.
    """
    for node, binding, _, _ in get_active_bindings(screen):
        # The rest are aliases and the text-editing keys of Textual's widgets.
        is_documented = binding.tooltip or binding.group
        if (node is screen or is_documented) and binding.action != "command_palette":
            label = binding.group.description if binding.group else binding.description
            label = label or binding.action.partition("(")[0].replace("_", " ")
            key = format_key(binding.key) if binding.group else binding.key_display
            is_described = bool(binding.description or (binding.tooltip and key != "enter"))
            yield SystemCommand(
                f"{label[0].upper()}{label[1:]} ({key})",
                binding.tooltip,
                partial(screen.app.run_action, binding.action, node),
                discover=is_described and not binding.group and node in (screen, screen.app),
            )
