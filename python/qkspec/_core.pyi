from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Error(ValueError):
    """Bad input. The message names the file, the cause and the remedy."""

class Unavailable(Error):
    """The hub cannot be reached, or will not give a file."""

class Mailbox:
    """While it is open, it takes what the library would print."""

    def open(self) -> None: ...
    def close(self) -> None: ...
    def collect(self) -> list[tuple[str, bytes]]:
        """Each new "output", "warning" or "status", with its text."""
    def stop(self) -> None:
        """Makes the work fail at its next step."""

def version() -> str: ...
def use_data(folder: Path, /) -> None:
    """Names the folder that holds the record."""

def run(words: list[str], /) -> int:
    """Runs a command of the qkspec program, and returns its exit status."""

def eigenvalues(
    matrices: NDArray[Any], values: NDArray[Any], solver: str, threads: int, /
) -> tuple[int, str] | None:
    """Fills `values`, or returns the index and the fault of a matrix that cannot be solved."""

def attend(
    model: str, revision: str, stack: str | None, tokens: list[int], heads: str | None, /
) -> tuple[str, NDArray[np.float32]]:
    """The heads' names, joined by commas, and their weights."""

def tokenizer_file(model: str, revision: str, /) -> Path: ...
def read_text(path: str | Path, /) -> str: ...
def require_writable(output: str, inputs: list[str], /) -> None: ...
def write_file(path: str, text: str, /) -> None: ...
