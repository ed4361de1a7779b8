"""Running the app in the terminal."""

import asyncio
import gc
import os
import sys
from typing import TYPE_CHECKING

from tui.cli.output import ExitStatus, print_error
from tui.cli.terminal import check_terminal, handle_stop_signals

if TYPE_CHECKING:
    from tui.navigation import NavigationRequest


def open_app(request: "NavigationRequest | None") -> None:
    check_terminal()
    # Textual paints only what changed, but makes it wait for the next frame: 17 ms by default.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    from tui.app import RLBookApp  # Textual reads that variable when it is imported

    # A full garbage collection would scan every loaded module, and so stall an animation.
    app = RLBookApp(request, on_loaded=gc.freeze)

    async def run_app() -> None:
        loop = asyncio.get_running_loop()
        # Exit as ctrl+q does: save every run and restore the terminal.
        with handle_stop_signals(lambda: loop.call_soon_threadsafe(app.exit)):
            await app.run_async()

    asyncio.run(run_app())
    for message in app.exit_messages:
        print_error(message)
    sys.exit(ExitStatus.FAILED if app.training_manager.unsaved else app.return_code)
