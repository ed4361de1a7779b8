"""Watches what a torch agent computes, in order to explain a probe that it has failed."""

import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook
from torch.overrides import TorchFunctionMode

_ELEMENTWISE = {"add", "sub", "rsub", "mul", "div", "min", "minimum", "max", "maximum"}


class TorchEvidence(TorchFunctionMode):
    """A context in which the calls to torch are observed, and not changed."""

    def __init__(self) -> None:
        super().__init__()
        self.broadcast = ""  # where a column first met a row
        self.backward_count = self.step_count = self.stale_count = 0
        self.empty_step_count = 0  # of the steps in which no parameter had a gradient
        self._stepped: list[torch.Tensor] = []  # the parameters of the latest step

    def __enter__(self) -> "TorchEvidence":
        self._hook = register_optimizer_step_pre_hook(self._observe_step)
        super().__enter__()  # type: ignore[no-untyped-call]
        return self

    def __exit__(self, *arguments: Any) -> None:
        self._hook.remove()
        super().__exit__(*arguments)  # type: ignore[no-untyped-call]

    def _observe_step(self, optimizer: torch.optim.Optimizer, *arguments: object) -> None:
        self._stepped = [each for group in optimizer.param_groups for each in group["params"]]
        self.step_count += 1
        self.empty_step_count += not _has_gradient(self._stepped)

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "").strip("_")
        if name == "backward":
            self.backward_count += 1
            self.stale_count += _has_gradient(self._stepped)
            self._stepped = []
        elif not self.broadcast and (name in _ELEMENTWISE or name.endswith("loss")):
            shapes = {tuple(each.shape) for each in args[:2] if isinstance(each, torch.Tensor)}
            if (
                size := max((max(each, default=1) for each in shapes), default=1)
            ) > 1 and shapes == {(size,), (size, 1)}:
                frames = (
                    it
                    for it in traceback.extract_stack()[-2::-1]
                    if "torch" not in Path(it.filename).parts
                )
                frame = next(frames)
                self.broadcast = (
                    f"{Path(frame.filename).name}, line {frame.lineno} combines the shapes "
                    f"({size}, 1) and ({size},)"
                )
        return function(*args, **(kwargs or {}))

    def find_cause(self) -> str:
        """Return the fault that the calls so far prove, or "" if they prove none."""
        if self.broadcast:
            return f"a broadcast: {self.broadcast}, which gives a matrix; squeeze the column"
        if self.backward_count and not self.step_count:
            return "a missing optimizer step: backward is called, but optimizer.step() never is"
        if self.step_count and self.empty_step_count == self.step_count:
            return (
                "no gradient at the optimizer's step: backward is missing, zero_grad follows it, "
                "or the optimizer holds another network's parameters"
            )
        if self.stale_count > 0.9 * self.backward_count > 1:
            return "a missing zero_grad: each backward adds to the gradients of the step before"
        return ""


def _has_gradient(parameters: Sequence[torch.Tensor]) -> bool:
    return any(each.grad is not None and bool(each.grad.any()) for each in parameters)
