"""Runs the library on a thread of its own, so that Python's can show progress and take Ctrl-C."""

import os
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from . import _core

Result = TypeVar("Result")

_one_at_a_time = threading.Lock()


def _forget_other_threads() -> None:
    """A forked child lacks the thread that was at work, which would never let go of the lock."""
    global _one_at_a_time
    _one_at_a_time = threading.Lock()


os.register_at_fork(after_in_child=_forget_other_threads)


class QkspecWarning(UserWarning):
    """Something that was given is not used, or a result needs care."""


def warn(text: str) -> None:
    """Warns in the name of the line that called the package."""
    depth, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        depth, frame = depth + 1, frame.f_back
    warnings.warn(text, QkspecWarning, stacklevel=depth)


class _Messages:
    """Passes warnings on, and shows the latest status on one line, which is wiped at the end."""

    def __init__(self, progress: bool) -> None:
        self.mailbox = _core.Mailbox()
        self.progress = progress
        self.width = 0

    def show(self, line: str) -> None:
        if self.progress and (line or self.width):
            print(f"\r{line:<{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.width = len(line)

    def deliver(self, finished: bool) -> None:
        latest = ""
        for kind, data in self.mailbox.collect():
            text = data.decode(errors="replace")
            if kind == "warning":
                self.show("")
                warn(text)
            else:
                latest = text.strip()
        if latest and not finished:
            self.show(latest.splitlines()[0])


def call(
    work: Callable[[], Result],
    threads: int | None = None,
    progress: bool = True,
) -> Result:
    """Calls a function of the library, on `threads` for this call alone."""

    def start() -> Result:
        if threads is not None:
            _core.set_threads(str(threads))
        return work()

    messages = _Messages(progress)
    with _one_at_a_time:
        messages.mailbox.open()
        try:
            with ThreadPoolExecutor(1) as pool:
                future = pool.submit(start)
                try:
                    while not wait([future], timeout=0.1).done:
                        messages.deliver(finished=False)
                finally:
                    messages.mailbox.stop()
        finally:
            messages.mailbox.close()
            messages.show("")
    messages.deliver(finished=True)
    return future.result()
