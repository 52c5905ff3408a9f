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
    try:
        for work in works:
            queue.put(_Job(work))
            if len(queue.waiting) > 4 * threads:
                yield queue.first_result()
        while queue.waiting:
            yield queue.first_result()
    finally:
        queue.abandon()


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
            self.error = error
        finally:
            self.unfinished.release()

    def result(self) -> Any:
        with self.unfinished:
            if self.error is not None:
                raise self.error
            return self.value


class _Queue:
    """Jobs that the calling thread and up to so many helpers take in order."""

    def __init__(self, most_helpers: int, prepare: Callable[[], None]) -> None:
        self.most_helpers, self.prepare = most_helpers, prepare
        self.helpers, self.lock = 0, Lock()
        self.waiting: deque[_Job] = deque()
        """Those whose results have not been handed back."""
        self.unbegun: deque[_Job] = deque()

    def put(self, job: _Job) -> None:
        self.waiting.append(job)
        with self.lock:
            self.unbegun.append(job)
            if self.helpers < self.most_helpers:
                self.helpers += 1
                _pool(os.getpid()).send_helper(self)

    def first_result(self) -> Any:
        """Rather than sleep until it is ready, the calling thread works too."""
        while self.waiting[0].unfinished.locked() and (job := self.take(helping=False)):
            copy_context().run(self.run, job)
            if isinstance(job.error, KeyboardInterrupt):  # Other errors wait for their turn.
                raise job.error
        return self.waiting.popleft().result()

    def take(self, helping: bool) -> _Job | None:
        """A helper that finds none leaves."""
        with self.lock:
            try:
                return self.unbegun.popleft()
            except IndexError:
                self.helpers -= helping
                return None

    def run(self, job: _Job) -> None:
        self.prepare()
        job.run()

    def abandon(self) -> None:
        """Jobs that nobody waits for are not begun, and an idle helper keeps no data alive through this queue."""
        self.unbegun.clear()  # Without the lock: the garbage collector may call this from within `take`.
        self.waiting.clear()


class _Pool:
    """Threads that wait for queues to help. The standard pool would make a future for each call."""

    def __init__(self) -> None:
        self.wanted_by: SimpleQueue[_Queue | None] = SimpleQueue()
        self.stopping = False
        self.threads: list[Thread] = []
        atexit.register(self._stop)

    def send_helper(self, queue: _Queue) -> None:
        if len(self.threads) < queue.helpers:
            thread = Thread(target=self._serve, name="unguess", daemon=True)
            thread.start()
            self.threads.append(thread)
        self.wanted_by.put(queue)

    def _serve(self) -> None:
        while queue := self.wanted_by.get():
            while not self.stopping and (job := queue.take(helping=True)):
                queue.run(job)
        self.wanted_by.put(None)

    def _stop(self) -> None:
        """Each finishes its job, since a thread that is cut off in compiled code can crash the process."""
        self.stopping = True
        self.wanted_by.put(None)
        for thread in self.threads:
            thread.join()


@cache
def _pool(process: int) -> _Pool:
    """One for each process, because a forked child inherits no threads."""
    return _Pool()
