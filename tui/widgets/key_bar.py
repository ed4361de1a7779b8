"""The bar of active keys. Textual's `Footer` has one row, which cuts them off at 80 columns."""

from textual.binding import Binding
from textual.content import Content
from textual.reactive import reactive
from textual.style import Style
from textual.widget import Widget

from tui.keys import get_active_bindings

MAX_KEY_COUNT = 10  # help and the command palette list the rest
_ROW_COUNT = 2
_GAP = Content("  ")


class KeyBar(Widget):
    ALLOW_SELECT = False

    screen_keys: reactive[tuple[Binding, ...]] = reactive((), layout=True)
    app_keys: reactive[tuple[Binding, ...]] = reactive((), layout=True)

    def on_mount(self) -> None:
        self.auto_links = False  # link styles would override the colours of the keys
        self.screen.bindings_updated_signal.subscribe(
            self, lambda _: self.update_keys(), immediate=True
        )

    def update_keys(self) -> None:
        """Show the app's keys, the focused widget's, and the screen's first few that still fit."""
        shown = [
            active
            for active in get_active_bindings(self.screen)
            if active.binding.show and active.binding.key_display  # not Textual's own
        ]
        kept = sorted(shown, key=lambda each: (each.node is not self.app, each.node is self.screen))
        shown = [each for each in shown if each in kept[:MAX_KEY_COUNT]]
        self.screen_keys = tuple(each.binding for each in shown if each.node is not self.app)
        app_keys = (each.binding for each in shown if each.node is self.app)
        self.app_keys = tuple(sorted(app_keys, key=lambda binding: binding.description))

    def render(self) -> Content:
        """Lay out the screen's keys from the top left, and the app's at the bottom right."""
        width = self.screen.size.width - self.styles.gutter.width
        rows: list[Content] = []
        for label in map(_format_key, self.screen_keys):
            if rows and (row := rows[-1] + _GAP + label).cell_length <= width:
                rows[-1] = row
            else:
                rows.append(label)
        rows += [Content()] * (_ROW_COUNT - len(rows))
        corner = _GAP.join(map(_format_key, self.app_keys))
        rows[-1] += corner.pad_left(max(2, width - rows[-1].cell_length - corner.cell_length))
        return Content("\n").join(rows)

    def action_press_key(self, key: str) -> None:
        self.app.simulate_key(key)


def _format_key(binding: Binding) -> Content:
    label = Content.assemble(
        (str(binding.key_display), "bold $text-warning"), " ", binding.description
    )
    return label.stylize(Style.from_meta({"@click": f"press_key({binding.key!r})"}))
