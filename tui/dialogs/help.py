"""Help: the keys of the screen underneath, read from its bindings, and the glossary."""

import re
from collections.abc import Iterator
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widgets import OptionList, Static, TabbedContent, TabPane

from tui.dialogs.dialog import Dialog
from tui.dialogs.glossary import GLOSSARY
from tui.keys import bind_key


class Help(Dialog):
    AUTO_FOCUS = "#key-list"
    DEFAULT_CSS = """
    Help TabbedContent, Help ContentSwitcher, Help TabPane { height: 1fr; }
    Help #index { width: 23; height: 1fr; max-height: 100%; border: none; padding: 0; }
    Help #index, Help #index:focus { background: $background; background-tint: $background 0%; }
    Help #entry { padding-left: 2; }
    """
    BINDINGS = [
        bind_key("question_mark,f1", "close", "", "Close the help"),
        Binding(
            "left,right,tab",
            "switch_tab",
            priority=True,
            tooltip="Switch between the keys and the glossary",
        ),
    ]

    def __init__(self, screen: Screen[Any]) -> None:
        super().__init__("Help", "←→ keys or glossary · ↑↓ scroll · esc close")
        self._key_list = Content("\n\n").join(_format_key_sections(screen))

    def compose_body(self) -> ComposeResult:
        tabs = TabbedContent()
        key_list = VerticalScroll(Static(self._key_list), id="key-list")
        entry = VerticalScroll(Static(id="entry"))
        glossary = Horizontal(OptionList(*GLOSSARY, id="index"), entry)
        tabs.compose_add_child(TabPane("Keys", key_list, id="keys"))
        tabs.compose_add_child(TabPane("Glossary", glossary, id="glossary"))
        yield tabs

    def action_switch_tab(self) -> None:
        tabs = self.query_one(TabbedContent)
        self.set_focus(None)  # or hiding the focused pane would move the focus, and the tab with it
        tabs.active = "glossary" if tabs.active == "keys" else "keys"

    @on(TabbedContent.TabActivated)
    def _focus_active_tab(self, event: TabbedContent.TabActivated) -> None:
        event.pane.query("#index, #key-list").first().focus()

    @on(OptionList.OptionHighlighted)
    def _show_entry(self, event: OptionList.OptionHighlighted) -> None:
        term = str(event.option.prompt)
        definition, usage, reference = GLOSSARY[term]
        self.query_one("#entry", Static).update(
            Content.assemble(
                (term, "bold $text-primary"),
                f"\n{definition}\n\n",
                ("In this app", "bold $text-accent"),
                f"\n{usage}\n\n",
                (reference, "italic $text-muted"),
            )
        )


def _format_key_sections(screen: Screen[Any]) -> Iterator[Content]:
    """Yield a section of keys for `screen`, for each class of widget on it, and for the app."""
    nodes: list[DOMNode] = [screen, *screen.query("*"), screen.app]
    classes = (each for node in nodes for each in type(node).__mro__)
    for node_type in dict.fromkeys(each for each in classes if each.__module__.startswith("tui.")):
        title = re.sub(r"(?<=.)(?=[A-Z])", " ", node_type.__name__.removesuffix("Screen"))
        title = "Everywhere" if node_type is type(screen.app) else title.capitalize()
        # A group of bindings, such as the four arrows, is described by its first.
        bindings: dict[object, Binding] = {}
        for binding in vars(node_type).get("BINDINGS", ()):
            if isinstance(binding, Binding) and binding.tooltip:
                bindings.setdefault(binding.group or binding, binding)
        rows = [
            Content.assemble(
                (f"{binding.key_display or binding.key:>9}  ", "bold $text-warning"),
                binding.tooltip,
            )
            for binding in bindings.values()
        ]
        if rows:
            yield Content("\n").join([Content.styled(title, "bold $text-primary"), *rows])
