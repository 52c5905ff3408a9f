"""A Python worker's side of `processes.py`: a job in, and lines that start with @ out."""

import json
import sys
import time

import numpy as np


def job():
    return json.loads(sys.argv[1])


def matrix(job):
    """Persons by items, with NaN for a missing response."""
    codes = np.fromfile(job["matrix"], np.int8).reshape(-1, job["items"])
    return np.where(codes < 0, np.nan, codes)


def tell(**event):
    print("@" + json.dumps(event, default=np.ndarray.tolist), flush=True)


def repeat(work, name="", long=2.0, enough=1.0):
    """Time `work` until `enough` seconds are spent: 2 to 50 runs, or one that takes over `long` seconds."""
    spent = 0.0
    for run in range(50):
        tell(starting=name)
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        tell(run={"seconds": wall, "cpu": cpu})
        spent += wall
        if spent > (enough if run else long):
            break
    return result
