"""Scans a model again and again while it is trained."""

from __future__ import annotations

import hashlib
import json
import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._history import NEW_RUN, History, are_related, signs_of
from ._measuring import scan_tables
from ._models import Model, Weights, snapshot
from ._running import warn
from ._values import Ids, PathLike, id_rows, is_path, keywords, path_of

if TYPE_CHECKING:
    from pandas import DataFrame

EVERY = 100
SEQUENCES = 20
_STATE = (
    "qkspec"  # how the names of our entries start, in the trainer_state.json of each checkpoint
)


def _is_main_process() -> bool:
    group = sys.modules.get("torch.distributed")
    return not (group and group.is_available() and group.is_initialized() and group.get_rank() > 0)


def _same_heads(one: DataFrame, other: DataFrame) -> bool:
    """Whether two scans are of the same weights."""
    return len(one) == len(other) and all(
        np.allclose(one[name], other[name], rtol=1e-6, atol=0, equal_nan=True)
        for name in ("dir_frac", "spectral_radius")
    )


def _same_shape(earlier: DataFrame, scan: DataFrame) -> bool:
    """The rows of earlier releases have no widths."""
    names = ("family", "layer", "head", "width", "head_width")
    known = [name for name in names if name in earlier and earlier[name].notna().all()]
    return all(list(earlier[name]) == list(scan[name]) for name in known)


class ScanCallback:
    """Follows a model's heads through training. `qkspec.report(watch)` draws them forming.

    Give it to a `transformers.Trainer` among its `callbacks`. It then scans the model at the start,
    `every` so many steps (100 by default) and at the end. Its rows travel in the Trainer's
    checkpoints, so a resumed run has the earlier ones. In a loop of your own, call `record`.

    `output` is a file that holds the rows after each scan. It belongs to one run: a new callback
    takes up its rows if it resumes that run, and is refused otherwise.
    The other keywords are those of `scan`, with 20 `sequences` by default. Only the main process
    records.
    """

    def __init__(
        self,
        every: int | None = None,
        *,
        weights_only: bool = False,
        quick: bool = False,
        sequences: int | None = None,
        probe_length: int | None = None,
        first_token: int | None = None,
        tokens: PathLike | Ids | None = None,
        stack: str | None = None,
        null: int | None = None,
        seed: int | None = None,
        solver: str | None = None,
        threads: int | None = None,
        output: PathLike | None = None,
    ) -> None:
        options = {name: value for name, value in locals().items() if name != "self"}
        if every is not None and operator.index(every) < 1:
            raise _core.Error(f"every is {every}; give 1 or more")
        if tokens is not None and not is_path(tokens):
            options["tokens"] = id_rows(options["tokens"], "tokens")
        if sequences is None and tokens is None and not weights_only and not quick:
            options["sequences"] = SEQUENCES
        self.every: int | None = options.pop("every")
        output = path_of(options.pop("output"))
        self._output = None if output is None else History(output)
        self._options = {**options, "composition": "none"}
        # By step: the rows, and the signs by which a model is known again.
        self._scans, self._signs = self._output.read() if self._output else ({}, {})
        self._last_offered: int | None = None
        self._has_scanned = False
        self._owns_rows = False  # or has only read them from the output
        self._following = False  # a Trainer's run

    @property
    def heads(self) -> DataFrame:
        """A row for each head at each `step`, with the columns of `scan`."""
        import pandas

        scans = [self._scans[step] for step in sorted(self._scans)]
        table = pandas.concat(scans, ignore_index=True) if scans else pandas.DataFrame()
        table.attrs = {}
        return table

    def record(self, model: Model, step: int) -> None:
        """Scans the model, and leaves it as it was.

        Call it at steps of your choice; or at every step, and `every` then thins them out. A step
        that is recorded a second time means that the run went back, so later rows are dropped.
        """
        step = operator.index(step)
        if is_path(model):
            raise TypeError("record() takes the model in memory; measure a saved one with scan()")
        if step < 0:
            raise _core.Error(f"step is {step}; give 0 or more")
        follows, self._last_offered = self._last_offered == step - 1, step
        if not _is_main_process() or (follows and self.every and step % self.every):
            return
        try:
            weights = self._snapshot(model)
            table = self._measure(weights, step)
        except _core.Error as error:
            if not self._has_scanned:
                raise
            return warn(f"step {step} is not recorded: {error}")  # and training may go on
        self._add(step, table, signs_of(weights))

    def _snapshot(self, model: Model) -> Weights:
        return snapshot(model, runs=not self._options["weights_only"])

    def _measure(self, weights: Weights, step: int) -> DataFrame:
        weights = weights._replace(revision=f"step{step}")
        table = scan_tables([weights], self._options, progress=False)["heads"]
        table.insert(2, "step", step)
        self._has_scanned = True
        return table

    def _claim_output(self) -> None:
        if self._output:
            if self._output.is_deleted() and not self._owns_rows:
                self._scans, self._signs = {}, {}
            self._output.claim()

    def _other_run(self, step: int, table: DataFrame, signs: str) -> str:
        """Why the rows so far are not of the run that has `table` at this step, if so."""
        start = min(self._scans)
        if (self._output or step != start) and not _same_shape(self._scans[start], table):
            return "has the rows of a model of another family or shape"
        repeats = step in self._scans and _same_heads(self._scans[step], table)
        if self._owns_rows:
            erases = self._output and step == 0 and step in self._scans and not repeats
            return "has the rows of a run that started from other weights" if erases else ""
        nearest = min(self._signs, key=lambda at: abs(at - step), default=None)
        if nearest is not None and not are_related(self._signs[nearest], signs):
            return "has the rows of another model"
        # Runs that start from one model are alike at first, so an early step proves nothing.
        trained = min((at for at in self._scans if at > 0), default=0)
        if step < trained or (step == trained and not repeats):
            return f"has a run up to step {max(self._scans)}, which this one does not resume"
        return ""

    def _add(self, step: int, table: DataFrame, signs: str, drops_later: bool = False) -> None:
        self._claim_output()
        if self._scans and (reason := self._other_run(step, table, signs)):
            if not self._output:
                raise _core.Error(f"the callback {reason}; use a new one")
            if not self._owns_rows:
                self._output.release()
            raise _core.Error(f"{self._output.path}: {reason}; {NEW_RUN}")
        if drops_later or step in self._scans:
            self._scans = {at: one for at, one in self._scans.items() if at < step}
        if self._scans:  # a model that is loaded to resume has the name of its checkpoint
            table["model"] = self._scans[min(self._scans)]["model"].iloc[0]
        self._scans[step], self._signs[step] = table, signs
        self._save()

    def _save(self) -> None:
        self._owns_rows = True
        self._signs = {at: one for at, one in self._signs.items() if at in self._scans}
        if self._output:
            self._output.write(self.heads, self._signs)

    # What a Trainer calls. It asks for no base class, so transformers need not be imported.

    @property
    def _state_key(self) -> str:
        """Our entry's name among those of a Trainer's callbacks: what we measure, and how often."""
        measured = {**self._options, "threads": None, "solver": None}
        digest = hashlib.sha256(json.dumps(keywords(measured), sort_keys=True).encode())
        return f"{_STATE} {digest.hexdigest()[:16]} {self.every or EVERY}"

    def _kept_in(self, state: Any) -> dict[int, DataFrame]:  # noqa: ANN401
        """Our rows in the checkpoint from which a run resumes."""
        import pandas

        entries, own = state.stateful_callbacks, self._state_key
        alike = [key for key in entries if key.startswith(own.rpartition(" ")[0])]
        # Checkpoints of earlier releases have one entry for all callbacks.
        key = next((key for key in (own, *alike, _STATE) if key in entries), "")
        scans = {
            int(at): pandas.DataFrame(json.loads(one)) for at, one in entries.get(key, {}).items()
        }
        if not scans and any(key.startswith(_STATE) for key in entries) and not self._scans:
            warn("the checkpoint's rows are not used, since they were measured with other options")
        return {
            at: one
            for at, one in scans.items()
            if ("prev" in one) != self._options["weights_only"] or key != _STATE
        }

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:  # noqa: ANN401
        self._following = state.is_world_process_zero
        if not self._following:
            return
        step = state.global_step
        kept = self._kept_in(state) if step else {}
        self._claim_output()
        if not kept:
            return self._follow(state, kwargs["model"], starts=True)
        shared = kept.keys() & self._scans.keys()
        if (
            self._output
            and self._scans
            and not (shared and all(_same_heads(kept[at], self._scans[at]) for at in shared))
        ):
            self._output.release()
            raise _core.Error(
                f"{self._output.path}: has the rows of another run than the checkpoint's; {NEW_RUN}"
            )
        self._scans = {
            at: one for at, one in self._scans.items() if at <= step and self._output
        } | kept
        self._save()
        self._keep_in(state)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:  # noqa: ANN401
        step = state.global_step
        if step >= state.max_steps or step % (self.every or EVERY) == 0:
            self._follow(state, kwargs["model"])
        self._follow_if_last(args, state, control, **kwargs)

    def _follow_if_last(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:  # noqa: ANN401
        """Another callback may stop the run at any event, and the best model then replaces this."""
        if control.should_training_stop:
            self._follow(state, kwargs["model"])

    on_evaluate = on_save = _follow_if_last

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:  # noqa: ANN401
        # If only the best model is saved, no event follows an evaluation that stops the run here.
        unseen = args.load_best_model_at_end and args.save_strategy == "best"
        if control.should_training_stop or (unseen and control.should_evaluate):
            self._follow(state, kwargs["model"])

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:  # noqa: ANN401
        if not (args.load_best_model_at_end and state.best_model_checkpoint):
            self._follow(state, kwargs["model"])
        self._following = False
        if self._output:
            self._output.release()

    def _follow(self, state: Any, model: Model, starts: bool = False) -> None:  # noqa: ANN401
        """Only a fault in the options or the output stops a run, and only as it `starts`."""
        step = state.global_step
        if not self._following or (step in self._scans and self._owns_rows and not starts):
            return
        weights = None
        try:
            weights = self._snapshot(model)
            self._add(step, self._measure(weights, step), signs_of(weights), drops_later=True)
        except _core.Error as error:
            if starts and weights is not None:
                raise
            return warn(f"step {step} is not recorded: {error}")
        self._keep_in(state)

    def _keep_in(self, state: Any) -> None:  # noqa: ANN401
        kept = state.stateful_callbacks.setdefault(self._state_key, {})
        for step, table in self._scans.items():
            if str(step) not in kept:
                kept[str(step)] = json.dumps(table.to_dict("list"))

    def __getattr__(self, name: str) -> Callable[..., None]:
        if not name.startswith("on_"):
            raise AttributeError(f"a ScanCallback has no attribute {name!r}")
        return lambda *args, **kwargs: None
