"""Shares jobs between the calling thread and a pool of others."""

import atexit
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from functools import cache
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

Result = TypeVar("Result")


def shared(
    works: Iterable[Callable[[], Result]], threads: int, prepare: Callable[[], None]
) -> Iterator[Result]:
    """The results, in order. Only a few jobs wait at a time, so a stream of blocks is never all in memory.

    `prepare` sets the context variables of a job.
    """
    queue = _Queue(threads - 1, prepare)
    for work in works:
        queue.put(_Job(work))
        if len(queue.waiting) > 4 * threads:
            yield queue.first_result()
    while queue.waiting:
        yield queue.first_result()


class _Job:
    """Lighter than a future, whose upkeep would hold the interpreter while other threads wait for it."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.work, self.unfinished = work, Lock()
        self.error: BaseException | None = None
        self.unfinished.acquire()

    def run(self) -> None:
        try:
            self.value = self.work()
        except BaseException as error:
            self.error = error  # It is raised in its turn, but a user does not wait for that.
            if isinstance(error, KeyboardInterrupt):
                raise
        finally:
            self.unfinished.release()

    def result(self) -> Any:
        with self.unfinished:
            if self.error is not None:
                raise self.error
            return self.value


class _Queue:
    """Jobs that the calling thread and up to so many helpers take in order."""

    def __init__(self, helpers: int, prepare: Callable[[], None]) -> None:
        self.calls, self.spare, self.lock = _calls_for(helpers, os.getpid()), helpers, Lock()
        self.prepare = prepare
        self.waiting: deque[_Job] = deque()
        """Those whose results have not been handed back."""
        self.unbegun: deque[_Job] = deque()

    def put(self, job: _Job) -> None:
        self.waiting.append(job)
        with self.lock:
            self.unbegun.append(job)
            if self.spare:
                self.spare -= 1
                self.calls.put(self._help)

    def first_result(self) -> Any:
        """Rather than sleep until it is ready, the calling thread works too."""
        while self.waiting[0].unfinished.locked() and (job := self._next(helping=False)):
            copy_context().run(self._run, job)
        return self.waiting.popleft().result()

    def _help(self) -> None:
        while job := self._next(helping=True):
            self._run(job)

    def _run(self, job: _Job) -> None:
        self.prepare()
        job.run()

    def _next(self, helping: bool) -> _Job | None:
        """A helper that finds none is spare again."""
        with self.lock:
            self.spare += helping and not self.unbegun
            return self.unbegun.popleft() if self.unbegun else None


@cache
def _calls_for(count: int, process: int) -> SimpleQueue[Callable[[], None] | None]:
    """So many threads make the calls that are put here. A forked child inherits none, and starts its own.

    The standard pool's futures would add a tenth to the time of a fit with many short tasks.
    """
    calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def serve() -> None:
        while call := calls.get():
            call()
        calls.put(None)

    @atexit.register
    def stop() -> None:
        """A thread that was cut off in compiled code would crash the process."""
        calls.put(None)
        for thread in threads:
            thread.join()

    threads = [Thread(target=serve, name="unguess", daemon=True) for _ in range(count)]
    for thread in threads:
        thread.start()
    return calls
