"""A Python worker's side of `processes.py`: a job in, and lines that start with @ out."""

import json
import math
import sys
import time
from operator import itemgetter

import numpy as np

_QUICK = 0.1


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
    runs, wall = [], math.inf
    while len(runs) < 50:
        # The watcher would wake on a core that a quick run needs, so quick runs share one cap.
        if wall > _QUICK:
            tell(starting=name)
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        runs.append({"seconds": wall, "cpu": cpu})
        if sum(run["seconds"] for run in runs) > (enough if len(runs) > 1 else long):
            break
    tell(run=min(runs, key=itemgetter("seconds")))
    return result
