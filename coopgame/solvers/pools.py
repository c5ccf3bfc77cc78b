"""The threads, processes or cluster that joblib's settings offer for a game."""

from __future__ import annotations

import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from threading import current_thread, main_thread
from time import monotonic
from typing import Any, ClassVar

from coopgame.errors import CoopGameWarning
from coopgame.solvers.blas import one_blas_thread

# A function, and the arguments that follow the game.
Call = tuple[Callable[..., Any], tuple[Any, ...]]

# How many results for each worker may wait for the solver.
RESULTS_AHEAD = 4
# joblib keeps idle processes for this long.
SECONDS_WARM = 300


def configured_jobs() -> int:
    """The `n_jobs` of an enclosing `joblib.parallel_config`, which workers do not inherit."""
    if "joblib" not in sys.modules or current_thread() is not main_thread():
        return 1
    backend, n_jobs = sys.modules["joblib"].parallel.get_active_backend()
    return 1 if backend.nesting_level or n_jobs is None else int(n_jobs)


class Pool:
    """Runs `function(game, *arguments)` on workers.

    Attributes:
        size: The number of workers.
        on_threads: Whether they are threads of this process.
    """

    # When local processes, by their number, last finished work.
    _last_used: ClassVar[dict[int, float]] = {}

    def __init__(self, game: Any, n_jobs: int) -> None:
        from joblib.parallel import effective_n_jobs, get_active_backend

        backend, _ = get_active_backend()
        self._game, self._client = game, getattr(backend, "client", None)  # Dask's
        self._backend = backend
        self._parcel: Any = None
        self._withdraw: Callable[[], Any] | None = None
        self.size: int = effective_n_jobs(n_jobs)
        self.on_threads: bool = game.thread_safe and self._client is None
        if getattr(backend, "uses_threads", False):
            self.on_threads = True
            if backend.nesting_level and not game.thread_safe:  # joblib's choice, not the user's
                self.size = 1

    @property
    def is_warm(self) -> bool:
        """Whether the workers are already running."""
        if self._client is not None or self._parcel is not None:
            return True
        return self.size in self._last_used and (
            monotonic() - self._last_used[self.size] < SECONDS_WARM
        )

    def prepare(self) -> bool:
        """Get the game ready to travel, and say whether it can."""
        if self.on_threads or self._parcel is not None:
            return True
        from coopgame.solvers.parcels import Parcel

        try:
            parcel = Parcel(self._game)
        except Exception as error:  # an object's own way of pickling may raise anything
            warnings.warn(
                f"the game cannot be sent to other processes ({error}), so this one evaluates it; "
                "open files, locks and connections inside its function",
                CoopGameWarning,
                stacklevel=2,
            )
            self.size = 1
            return False
        if self._client is not None:
            self._withdraw = parcel.deliver(self._client)
        self._parcel = parcel
        return True

    def close(self) -> None:
        """Take the game back from a cluster."""
        if self._withdraw is not None:
            self._withdraw()
        self._parcel = self._withdraw = None

    def in_order(self, calls: Iterator[Call]) -> Iterator[Any]:
        """The results in the order of the calls, in bounded memory."""
        if self.on_threads:
            yield from self._in_order_on_threads(calls)
            return
        while window := list(islice(calls, 4 * RESULTS_AHEAD * self.size)):
            yield from self._through_joblib(window, "generator")

    def as_completed(self, calls: Iterable[Call]) -> Iterator[Any]:
        """The results as they arrive. A call is drawn only shortly before a worker is free."""
        return self._through_joblib(calls, "generator_unordered")

    def _through_joblib(self, calls: Iterable[Call], return_as: str) -> Iterator[Any]:
        from joblib import Parallel, delayed

        # The arguments are bound, or joblib would scatter them to Dask workers that may die.
        run = partial(_run, self._game) if self.on_threads else partial(_run_sent, self._parcel)
        tasks = (delayed(partial(run, *call))() for call in calls)
        backend = "threading" if self.on_threads else self._client and _reporting(self._backend)
        is_local = backend is None
        if is_local:
            self._last_used.clear()  # joblib has one pool, and an error ends it
        results = Parallel(self.size, backend, return_as, batch_size=1)(tasks)
        try:
            for result in results:  # noqa: UP028, since `yield from` would close it aloud
                yield result
        finally:
            with warnings.catch_warnings():  # that results went unused, after an error of ours
                warnings.simplefilter("ignore")
                results.close()
        if is_local:
            self._last_used[self.size] = monotonic()

    def _in_order_on_threads(self, calls: Iterator[Call]) -> Iterator[Any]:
        # joblib polls for results every 10 ms, which is longer than many batches take.
        from concurrent.futures import Future, ThreadPoolExecutor

        def run_here(call: Call) -> Future[Any]:
            future: Future[Any] = Future()
            future.set_result(_run(self._game, *call))
            return future

        # The calling thread is one of the workers, whenever the solver leaves it nothing to do.
        others = self.size - 1
        running: deque[Future[Any]] = deque()
        queued: deque[tuple[Future[Any], Call]] = deque(maxlen=others)
        pool = ThreadPoolExecutor(others)
        try:
            for call in calls:
                if sum(not future.done() for future in running) < 2 * others:
                    running.append(pool.submit(_run, self._game, *call))
                    queued.append((running[-1], call))
                else:
                    running.append(run_here(call))
                while running and (running[0].done() or len(running) > RESULTS_AHEAD * others):
                    yield running.popleft().result()
            for future, call in reversed(queued):  # rather than wait for calls yet to start
                if future.cancel():
                    running[running.index(future)] = run_here(call)
            for future in running:
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _reporting(dask_backend: Any) -> Any:
    """joblib's Dask back end, which by itself waits for ever on a task that Dask has given up."""

    class Reporting(type(dask_backend)):  # type: ignore[misc]
        def submit(self, func: Any, callback: Any = None) -> Any:
            future = super().submit(func, callback)
            future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
            return future

    return Reporting(client=dask_backend.client, **dask_backend.submit_kwargs)


def _run(game: Any, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    with one_blas_thread():
        return function(game, *arguments)


def _run_sent(parcel: Any, *call: Any) -> Any:
    return _run(parcel.open(), *call)
