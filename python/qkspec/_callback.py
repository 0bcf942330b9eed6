"""Scans a model again and again while it is trained."""

from __future__ import annotations

import json
import operator
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _core
from ._measuring import scan_tables
from ._models import Model, snapshot
from ._running import call, warn
from ._values import Ids, PathLike, frame, id_rows, is_path, path_of, table_of

if TYPE_CHECKING:
    from pandas import DataFrame

EVERY = 100
SEQUENCES = 20
_STATE = "qkspec"  # our entry in the trainer_state.json of each checkpoint


def _is_main_process() -> bool:
    group = sys.modules.get("torch.distributed")
    return not (group and group.is_available() and group.is_initialized() and group.get_rank() > 0)


class ScanCallback:
    """Follows a model's heads through training. `qkspec.report(watch)` draws them forming.

    Give it to a `transformers.Trainer` among its `callbacks`. It then scans the model at the start,
    `every` so many steps (100 by default) and at the end. Its rows travel in the Trainer's
    checkpoints, so a resumed run has the earlier ones. In a loop of your own, call `record`.

    `output` is a file that holds the rows after each scan, and whose rows a new callback takes up.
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
        self._output = path_of(options.pop("output"))
        self._options = {**options, "composition": "none"}
        self._scans: dict[int, DataFrame] = {}
        self._last_offered: int | None = None
        self._has_scanned = False
        if self._output is not None and os.path.exists(self._output):
            self._take_up(self._output)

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
        if step < 0:
            raise _core.Error(f"step is {step}; give 0 or more")
        follows, self._last_offered = self._last_offered == step - 1, step
        if _is_main_process() and not (follows and self.every and step % self.every):
            self._scan(model, step)

    def _scan(self, model: Model, step: int) -> None:
        weights = snapshot(model)._replace(revision=f"step{step}")
        kept = {at: one for at, one in self._scans.items() if at < step or step not in self._scans}
        earlier = next(iter(kept.values()), None)
        if earlier is not None:  # a model that is loaded to resume has the name of its checkpoint
            weights = weights._replace(name=earlier["model"].iloc[0])
        try:
            table = scan_tables([weights], self._options, progress=False)["heads"]
        except _core.Error as error:
            if self._has_scanned:  # so the fault is in the weights, and training may go on
                return warn(f"step {step} is not recorded: {error}")
            raise
        taken_up = earlier is not None and not self._has_scanned
        if earlier is not None and taken_up and list(earlier["family"]) != list(table["family"]):
            raise _core.Error(
                f"{self._output or 'the callback'}: has the rows of a model of another family "
                "or shape; use a new callback, with another output"
            )
        if taken_up and max(kept) > step:
            warn(f"{self._output}: its later steps are kept; for a new run, choose another output")
        self._has_scanned = True
        table.insert(2, "step", step)
        self._scans = {**kept, step: table}
        if (output := self._output) is not None:
            rows = table_of(self.heads, output)
            call(lambda: _core.save_table(output, rows, "qkspec.ScanCallback"))

    def _take_up(self, path: str) -> None:
        table = frame(call(lambda: _core.read_table(path)))
        if not {"model", "step", "layer", "head"} <= set(table):
            raise _core.Error(f"{path}: was not written by a ScanCallback; choose another output")
        self._scans = {int(step): rows for step, rows in table.groupby("step")}

    # What a Trainer calls. It asks for no base class, so transformers need not be imported.

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:  # noqa: ANN401
        import pandas

        kept = state.stateful_callbacks.get(_STATE, {}) if state.global_step else {}
        self._scans = {at: one for at, one in self._scans.items() if at < state.global_step}
        if state.is_world_process_zero:
            for step, columns in kept.items():
                self._scans[int(step)] = pandas.DataFrame(json.loads(columns))
        self._follow(state, kwargs["model"], due=not kept)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:  # noqa: ANN401
        step = state.global_step
        last = step >= state.max_steps or control.should_training_stop
        self._follow(state, kwargs["model"], due=last or step % (self.every or EVERY) == 0)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:  # noqa: ANN401
        # The best model is that of an earlier step.
        self._follow(state, kwargs["model"], due=not args.load_best_model_at_end)

    def _follow(self, state: Any, model: Model, due: bool) -> None:  # noqa: ANN401
        if not (due and state.is_world_process_zero and state.global_step not in self._scans):
            return
        self._scan(model, state.global_step)
        kept = state.stateful_callbacks.setdefault(_STATE, {})
        for step, table in self._scans.items():
            if str(step) not in kept:
                kept[str(step)] = json.dumps(table.to_dict("list"))

    def __getattr__(self, name: str) -> Callable[..., None]:
        if not name.startswith("on_"):
            raise AttributeError(f"a ScanCallback has no attribute {name!r}")
        return lambda *args, **kwargs: None
