"""How a screen works off the interface's thread."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager
from threading import Thread
from time import thread_time
from typing import Any, Generic, NamedTuple, Protocol

from typing_extensions import TypeVar

from engine import InputError
from policies.processes.function_process import FunctionProcess

Result = TypeVar("Result")
KeyedResult = TypeVar("KeyedResult", default=None)

# A result that arrives within this time is part of the same frame, so no status message flickers.
SAME_FRAME_SECONDS = 0.012
REPAINT_SECONDS = 0.04


class TaskOwner(Protocol):
    """The screen that shows a task's results."""

    def run_worker(self, work: Coroutine[Any, Any, None], /) -> object: ...

    def handle_input_errors(self) -> AbstractContextManager[None]: ...


class _Request(NamedTuple):
    function: Callable[[], Any]
    on_result: Callable[[Any], object]


class BackgroundTask(Generic[KeyedResult]):
    """Runs one function at a time in a thread, and delivers the latest request's result only.

    `submit` is for an event, and `request_result` for a value that follows the screen's state.
    After a late result `owner` redraws, and shows an exception as a message.
    """

    def __init__(self, owner: TaskOwner, *, delays_exit: bool = False) -> None:
        """Create an idle task. With `delays_exit`, quitting waits for it, as file writes need."""
        self.key: object = None
        self.result: KeyedResult | None = None  # for `key`
        self._owner, self._delays_exit = owner, delays_exit
        self._request: _Request | None = None
        self._has_worker = False
        self._was_slow = False  # if so, waiting for the next result would only delay the frame

    @property
    def is_pending(self) -> bool:
        return self._request is not None

    def submit(
        self,
        function: Callable[[], Result],
        on_result: Callable[[Result], object],
        process: FunctionProcess | None = None,
    ) -> None:
        """Call `function` in `process` or else in a thread, then `on_result` in this thread.

        The result of a quick function in a thread is delivered before this returns.
        """
        self._request = _Request(
            process.wrap_function(function) if process else function, on_result
        )
        if self._has_worker:
            return
        future = None if process or self._was_slow else self._start_thread(function)
        if future and wait([future], SAME_FRAME_SECONDS).done:
            self._deliver_result(future)
        else:
            self._has_worker = True
            self._owner.run_worker(self._wait_for_result(self._request, future))

    def request_result(
        self,
        key: object,
        function: Callable[[], KeyedResult],
        process: FunctionProcess | None = None,
    ) -> KeyedResult | None:
        """Submit `function` if `key` has changed. Return its result, or None until it arrives."""
        if key != self.key:
            self.key, self.result = key, None
            self.submit(function, lambda result: setattr(self, "result", result), process)
        return self.result

    def cancel(self) -> None:
        """Discard the result. A thread cannot be stopped, and runs to completion."""
        self.key = self.result = self._request = None

    def _start_thread(self, function: Callable[[], Result]) -> Future[Result]:
        """Call `function` in a new thread, since Textual's thread workers always delay quitting."""
        future: Future[Result] = Future()
        future.set_running_or_notify_cancel()

        def call_function() -> None:
            try:
                start_time, result = thread_time(), function()
                self._was_slow = thread_time() - start_time > 2 * SAME_FRAME_SECONDS
                future.set_result(result)
            except Exception as error:
                future.set_exception(error)

        Thread(target=call_function, daemon=not self._delays_exit).start()
        return future

    async def _wait_for_result(self, request: _Request, future: Future[Any] | None) -> None:
        if not future:  # a busy thread would compete for the GIL with the repaint after the key
            await asyncio.sleep(REPAINT_SECONDS)
            if not self._request:
                self._has_worker = False
                return
            request, future = self._request, self._start_thread(self._request.function)
        await asyncio.gather(asyncio.wrap_future(future), return_exceptions=True)
        self._has_worker = False
        with self._owner.handle_input_errors():
            if self._request is request:
                self._deliver_result(future)
            elif self._request:
                self.submit(*self._request)

    def _deliver_result(self, future: Future[Any]) -> None:
        assert self._request
        on_result, self._request = self._request.on_result, None
        error = future.exception()
        if error and not isinstance(error, InputError):  # it must not end the app
            raise InputError(f"the evaluation failed: {error!r}") from error
        on_result(future.result())
