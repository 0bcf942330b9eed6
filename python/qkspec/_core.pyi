from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._models import Weights

class Error(ValueError):
    """Bad input. The message names the file, the cause and the remedy."""

class Unavailable(Error):
    """The hub cannot be reached, or will not give a file."""

class Mailbox:
    """While it is open, it takes what the library would print."""

    def open(self) -> None: ...
    def close(self) -> None: ...
    def collect(self) -> list[tuple[str, bytes]]:
        """Each new "warning" or "status", with its text."""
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

def set_threads(count: str, /) -> None:
    """For the later calls of this thread."""

def options_of(command: str, /) -> list[str]:
    """The names of a command's options."""

class Table:
    def __init__(self, source: str, /) -> None: ...
    def columns(self) -> list[tuple[str, list[str] | NDArray[np.float64]]]: ...
    def set_numbers(self, name: str, numbers: NDArray[np.float64], /) -> None: ...
    def set_texts(self, name: str, texts: list[str], /) -> None: ...

_Keywords = dict[str, list[str]]
_Sequences = list[list[int]]
_Measured = tuple[Table, str]  # with the JSON of its provenance
# A page, the same for a notebook's cell, and the name and the SVG of each chart.
_Html = tuple[str, str, list[tuple[str, str]]]
_Compared = tuple[str, _Html, Table, Table]  # its words, its page, its arms and its runs

def scan(
    models: list[str | Weights], keywords: _Keywords, tokens: _Sequences, output: str | None, /
) -> dict[str, _Measured]: ...
def ablate(
    models: list[str | Weights],
    keywords: _Keywords,
    tokens: _Sequences,
    corpus: _Sequences,
    output: str | None,
    /,
) -> _Measured: ...
def train(keywords: _Keywords, output: str | None, /) -> list[_Measured]:
    """A table for each seed."""

def compare_varied(
    shared: _Keywords,
    option: str,
    values: list[str],
    baseline: str | None,
    output: str | None,
    dry_run: bool,
    /,
) -> tuple[str, _Compared | None]:
    """How long it takes, and the comparison. `shared` has the names that the command has."""

def compare_existing(
    runs: list[str | Table], option: str, baseline: str | None, output: str | None, /
) -> _Compared: ...
def reproduce(keywords: _Keywords, /) -> tuple[str, _Html, int, list[str]]:
    """The text of verdicts.json, the report, and the command's exit status."""

def statistics(procedure: str, table: Table, keywords: _Keywords, /) -> str:
    """The result, as JSON."""

def trace(
    model: Weights, /
) -> list[tuple[str, list[int], NDArray[np.float32], list[float], float, float]]:
    """The fields of a `Trace`, for each stack that the library can run."""

class OpenModel:
    """One stack of one model."""

    def __init__(self, model: str | Weights, revision: str, stack: str | None, /) -> None: ...
    def attend(
        self, texts: _Sequences, heads: str | None, /
    ) -> tuple[str, list[NDArray[np.float32]]]:
        """The heads' names, joined by commas, and their weights on each text."""
    def roles(self, first_token: int | None, /) -> Table:
        """Each head's `prev`, `dup`, `ind` and `next`, from a few short probes."""
    def factors(
        self, head: str, /
    ) -> tuple[tuple[int, int], NDArray[np.float64], NDArray[np.float64]]:
        """The head's layer and number, its Wq and its Wk."""

class OutputLock:
    """Keeps every other run from an output, for as long as it exists."""

    def __init__(self, output: str, /) -> None: ...

def read_table(path: str, /) -> Table: ...
def save_table(path: str, table: Table, facts: Mapping[str, float | str], /) -> None:
    """`facts` go into its provenance."""

def draw_tables(tables: list[Table], /) -> _Html: ...
def check(heads: Table, /) -> tuple[str, str]: ...
def draw_inspection(heads: Table, eigenvalues: Table, kernels: Table, /) -> _Html: ...
def draw_files(paths: list[str], /) -> _Html: ...
def save_page(path: str, page: str, inputs: list[str], /) -> None:
    """Refuses to replace one of the files that the page was drawn from."""

def tokenizer_file(model: str, revision: str, /) -> Path: ...
def require_ending(path: str, ending: str, /) -> None: ...
def read_text(path: str | Path, /) -> str: ...
def require_writable(output: str, inputs: list[str], /) -> None: ...
def write_file(path: str, text: str, /) -> None: ...
