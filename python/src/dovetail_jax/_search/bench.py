"""Runs orders on an executor, and takes from the cache whatever is there."""

import contextlib
import os
import queue
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from dovetail_jax._errors import DovetailError
from dovetail_jax._search import child
from dovetail_jax._search.judge import Figures, Judge
from dovetail_jax._search.orders import Compile, Failure, Module, Order, Outcome, Setup
from dovetail_jax._search.store import Slot

# Each compilation takes a gigabyte or more, and several cores for part of its time.
_MOST_LOCAL_WORKERS = 8


@dataclass(frozen=True)
class Verdict:
    """What became of one compilation. `is_fresh` unless an earlier search had made it."""

    outcome: Figures | Failure
    module: Path | None
    is_fresh: bool


class Bench:
    def __init__(self, setup: Setup, executor: Executor) -> None:
        self.setup = setup
        self.is_unsteady = False
        self._executor = executor

    def outcomes(self, orders: Sequence[Order]) -> Iterator[tuple[int, Outcome]]:
        """Each with the index of its order, as they come."""
        futures: dict[Future[Outcome], int] = {}
        # Unlike `as_completed`, a callback also learns of a future that a shutdown has cancelled.
        ended: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
        try:
            for index, order in enumerate(orders):
                future = self._submit(order)
                futures[future] = index
                future.add_done_callback(ended.put)
            for _ in orders:
                future = ended.get()
                yield futures[future], _outcome(future)
        finally:
            for future in futures:
                future.cancel()

    def _submit(self, order: Order) -> Future[Outcome]:
        try:
            return self._executor.submit(child.fulfil, self.setup, order)
        except RuntimeError as error:
            raise _executor_is_gone(error) from None

    def verdicts(self, trials: Sequence[tuple[Compile, Judge]]) -> Iterator[tuple[int, Verdict]]:
        """Likewise. Trials that come to the same module share a compilation."""
        waiting: dict[Slot, list[int]] = {}
        for index, (order, judge) in enumerate(trials):
            slot = Slot(self.setup.cache, order.program, order.key(self.setup))
            if earlier := slot.load():
                yield index, _judged(slot, earlier, judge, is_fresh=False)
            else:
                waiting.setdefault(slot, []).append(index)
        slots = list(waiting)
        for place, outcome in self.outcomes([trials[waiting[slot][0]][0] for slot in slots]):
            assert isinstance(outcome, Module | Failure)
            slot = slots[place]
            slot.save(outcome)
            self.is_unsteady |= isinstance(outcome, Module) and outcome.program != slot.program
            for index in waiting[slot]:
                yield index, _judged(slot, outcome, trials[index][1], index == waiting[slot][0])


@contextlib.contextmanager
def opened(setup: Setup, executor: Executor | None, workers: int | None) -> Iterator[Bench]:
    """The threads of the default executor only wait, each for a process of its own."""
    with contextlib.ExitStack() as stack:
        if executor is None:
            count = workers or min(_MOST_LOCAL_WORKERS, os.cpu_count() or 1)
            executor = stack.enter_context(ThreadPoolExecutor(count))
        try:
            yield Bench(setup, executor)
        except BaseException:
            child.stop(setup)
            raise


def _executor_is_gone(error: BaseException) -> DovetailError:
    why = str(error) or "it was shut down"
    return DovetailError(
        f"the executor takes no more work ({why}). The same search resumes on another", "bad_input"
    )


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        outcome = future.result()
    except (BrokenExecutor, CancelledError) as error:
        raise _executor_is_gone(error) from None
    except DovetailError:
        raise
    except Exception as error:
        # Such as Dask's, when the machine that ran it went away.
        return Failure(f"the executor raised {type(error).__name__}: {error}", lasts=False)
    if isinstance(outcome, Failure) and outcome.fatal:
        raise DovetailError(outcome.reason, outcome.fatal)
    return outcome


def _judged(slot: Slot, outcome: Module | Failure, judge: Judge, is_fresh: bool) -> Verdict:
    if isinstance(outcome, Failure):
        return Verdict(outcome, None, is_fresh)
    slot = Slot(slot.cache, outcome.program, slot.key)
    try:
        return Verdict(judge.figures(slot), slot.module_file, is_fresh)
    except DovetailError as error:
        return Verdict(Failure(f"Dovetail cannot predict it: {error}"), slot.module_file, is_fresh)
