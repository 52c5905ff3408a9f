"""The limit on BLAS threads, which belongs to the whole process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from threadpoolctl import OpenBLASController

from unguess.runtime.executors import _one_blas_thread, running_on


def test_the_last_caller_lifts_the_limit_whichever_thread_set_it():
    with running_on():
        blas = _one_blas_thread.controller.select(user_api="blas")

    def threads():
        return {library["num_threads"] for library in blas.info()}

    with blas.limit(limits=2), ThreadPoolExecutor(1) as other:
        OpenBLASController.clear_controlling_thread()
        for _ in range(2):  # The second time, the other thread must get the control back.
            theirs = ExitStack()
            other.submit(theirs.enter_context, running_on()).result()
            assert threads() == {1}
            with running_on():
                other.submit(theirs.close).result()
                assert threads() == {1}
            assert threads() == {2}
