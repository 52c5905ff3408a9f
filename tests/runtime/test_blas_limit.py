"""The limit on BLAS threads, which belongs to the whole process."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from threadpoolctl import OpenBLASController

from unguess.runtime.executors import _one_blas_thread, running_on


def test_the_limit_holds_for_a_library_that_an_analysis_imports_late():
    program = """
from threadpoolctl import threadpool_info
from unguess.runtime.executors import running_on
with running_on():
    import scipy.linalg
    print({library["num_threads"] for library in threadpool_info()})
"""
    two = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", program], env=two, text=True) == "{1}\n"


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
