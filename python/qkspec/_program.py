"""Runs the library on a thread of its own, so that Python's can show progress and take Ctrl-C."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from . import _core, _running
from ._running import QkspecWarning

Result = TypeVar("Result")
PathLike = str | os.PathLike[str]
Head = str | tuple[int, int]


class _Messages:
    """Shows the latest status on one line, which is wiped at the end, and keeps the output."""

    def __init__(self) -> None:
        self.mailbox = _core.Mailbox()
        self.output = ""
        self.statuses: list[str] = []
        self.width = 0

    def show(self, line: str) -> None:
        if line or self.width:
            print(f"\r{line:<{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.width = len(line)

    def deliver(self, finished: bool) -> None:
        latest = None
        for kind, data in self.mailbox.collect():
            text = data.decode(errors="replace")
            if kind == "output":
                self.output += text
            elif kind == "status":
                self.statuses.append(latest := text)
            else:
                self.show("")
                warnings.warn(text, QkspecWarning, stacklevel=_depth_of_caller())
        if latest and not finished:
            self.show(latest.strip().splitlines()[0])


def _depth_of_caller() -> int:
    depth, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        depth, frame = depth + 1, frame.f_back
    return depth


def _listen(work: Callable[[], Result]) -> tuple[Result, _Messages]:
    messages = _Messages()
    with _running._one_at_a_time:
        messages.mailbox.open()
        try:
            with ThreadPoolExecutor(1) as pool:
                future = pool.submit(work)
                try:
                    while not wait([future], timeout=0.1).done:
                        messages.deliver(finished=False)
                finally:
                    messages.mailbox.stop()
        finally:
            messages.mailbox.close()
            messages.show("")
    messages.deliver(finished=True)
    return future.result(), messages


def call(work: Callable[[], Result]) -> Result:
    """Calls a function of the library."""
    return _listen(work)[0]


def run(command: str, operands: Iterable[PathLike], options: Mapping[str, Any]) -> str:
    """Runs a command, and returns what it prints. A list repeats its option, and None omits it."""
    words = [command]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for one in value if isinstance(value, list | tuple) else [value]:
            if one is not None and one is not False:
                text = os.fspath(one) if isinstance(one, os.PathLike) else one
                words += [flag] if one is True else [f"{flag}={text}"]
    words += ["--", *(os.path.expanduser(operand) for operand in operands)]
    status, messages = _listen(lambda: _core.run(words))
    reasons = " ".join(line for line in messages.statuses if line.startswith("qkspec: "))
    if status > 1:
        raise _core.Error(reasons)
    if status == 1:
        warnings.warn(reasons, QkspecWarning, stacklevel=_depth_of_caller())
    return messages.output
