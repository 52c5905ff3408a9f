import subprocess
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def _cluster(n_workers, folder):
    """A client, and the processes of its workers, which nothing restarts."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", folder]
        command += ["--dashboard-address", "127.0.0.1:0"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(n_workers)]
        try:
            if workers:
                client.wait_for_workers(n_workers, timeout=120)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with _cluster(2, tmp_path_factory.mktemp("workers")) as (client, _):
        yield client


@pytest.fixture
def own_cluster(tmp_path):
    """For a test that damages its cluster: `with own_cluster(2) as (client, workers)`."""
    return lambda n_workers: _cluster(n_workers, tmp_path)
