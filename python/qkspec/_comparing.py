"""Whether a change to training makes induction come sooner or later."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

from . import _core
from ._report import Report
from ._running import call
from ._training import run_keywords, train
from ._values import PathLike, frame, is_path, path_of, table_of

if TYPE_CHECKING:
    from pandas import DataFrame

    Runs: TypeAlias = (
        DataFrame | PathLike | list[DataFrame | PathLike] | tuple[DataFrame | PathLike, ...]
    )


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The answer of `compare`. It prints as the command's table, and a notebook adds the charts."""

    arms: DataFrame
    """A row for each value, as text, with the baseline first: `ratio`, its 95% interval from `low`
    to `high`, `bound`, `p`, the corrected `q`, `answer`, and `seeds_needed` if it is undecided."""
    steps: DataFrame
    """A row for each run. One that never formed has the `formation_step` inf."""
    report: Report
    """The page, which `report.save` writes."""
    _words: str

    @property
    def baseline(self) -> str:
        return str(self.arms.index[0])

    @property
    def seeds(self) -> int:
        return int(self.arms["seeds"].iloc[0])

    @property
    def contrasts(self) -> list[dict[str, Any]]:
        """As `qkspec compare --json` gives them: one for each arm but the baseline."""
        fields = ["value", "ratio", "low", "high", "bound", "p", "q", "answer"]
        rows = self.arms.reset_index()[fields].iloc[1:].astype(object)
        return list(rows.where(rows.notna(), None).to_dict("records"))

    @property
    def figures(self) -> dict[str, str]:
        """Each chart as the text of an SVG file, by its name."""
        return self.report.figures

    def _repr_html_(self) -> str:
        return self.report._repr_html_()

    def __repr__(self) -> str:
        return self._words.rstrip()


def _comparison(compared: _core._Compared) -> Comparison:
    words, html, arms, steps = compared
    return Comparison(frame(arms).set_index("value"), frame(steps), Report(*html), words)


def _word(option: str, value: object) -> str:
    """One value of an option of `train`, as the command spells it."""
    keyword = option.replace("-", "_")
    words = run_keywords({keyword: value}).get(keyword, [])
    if len(words) != 1:
        raise _core.Error(f"{value!r:.40} is not one value of {option}; give a number or a word")
    return words[0]


def _run(given: Any, place: int) -> str | _core.Table:  # noqa: ANN401
    if is_path(given):
        return str(os.path.expanduser(given))
    if not hasattr(given, "columns") or not hasattr(given, "attrs"):
        raise TypeError(
            f"compare() was given a {type(given).__name__}; pass what train returns, or a path"
        )
    table = table_of(given, f"table {place}")
    # The command says how far the runs could have gone. A range of seeds shares its limit.
    if command := given.attrs.get("runs", [given.attrs])[0].get("command"):
        table.set_texts("command", [command] * len(given))
    return table


@overload
def compare(
    *runs: Runs,
    vary: Mapping[str, Iterable[object]] | None = None,
    by: str | None = None,
    baseline: object = None,
    dry_run: Literal[False] = False,
    threads: int | None = None,
    output: PathLike | None = None,
    **options: object,
) -> Comparison: ...
@overload
def compare(
    *runs: Runs,
    vary: Mapping[str, Iterable[object]],
    by: None = None,
    baseline: object = None,
    dry_run: Literal[True],
    threads: int | None = None,
    output: PathLike | None = None,
    **options: object,
) -> str: ...
def compare(
    *runs: Runs,
    vary: Mapping[str, Iterable[object]] | None = None,
    by: str | None = None,
    baseline: object = None,
    dry_run: bool = False,
    threads: int | None = None,
    output: PathLike | None = None,
    **options: object,
) -> Comparison | str:
    """Says how much sooner or later induction comes in each arm than in the baseline.

    `compare(vary={"penalty": ["free", "sym"]}, positions="ape", small=True)` trains an arm for each
    value, on 8 seeds unless `seed` says otherwise. `options` are the keywords of `train`. With
    `dry_run` it only returns a sentence on how long that would take.

    `compare(runs, by="penalty")` takes runs that exist: what `train` returns, or the paths of
    tables or folders. They must differ in that option alone, and have the same seeds.

    The baseline is the first value, unless `baseline` names another. `output` is a folder for the
    runs, the table and the charts, and the same call then resumes.
    """
    if unknown := sorted(set(options) - set(signature(train).parameters)):
        raise TypeError(f"compare() has no keyword '{unknown[0]}'; it takes those of train()")
    shared = {name.replace("_", "-"): words for name, words in run_keywords(options).items()}
    folder = path_of(output)
    if by is not None and vary is None:
        if shared or dry_run:
            name = "dry_run" if dry_run else next(iter(shared)).replace("-", "_")
            raise _core.Error(f"{name} is for vary, since by trains nothing; remove it")
        given = [
            one for some in runs for one in (some if isinstance(some, list | tuple) else [some])
        ]
        tables = [_run(one, place) for place, one in enumerate(given, 1)]
        first = None if baseline is None else _word(by, baseline)
        return _comparison(call(lambda: _core.compare_existing(tables, by, first, folder), threads))
    if vary is None or by is not None or runs:
        raise _core.Error("give either vary, to train the arms, or runs that exist and by")
    if not isinstance(vary, Mapping) or len(vary) != 1:
        raise _core.Error('vary takes one option with its values, as {"penalty": ["free", "sym"]}')
    [(option, values)] = vary.items()
    if is_path(values) or not isinstance(values, Iterable):
        raise _core.Error(f"vary has one value for {option}; give a list of two or more")
    words = [_word(option, value) for value in values]
    first = None if baseline is None else _word(option, baseline)
    plan, compared = call(
        lambda: _core.compare_varied(shared, option, words, first, folder, bool(dry_run)), threads
    )
    return plan if compared is None else _comparison(compared)
