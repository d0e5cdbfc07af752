import pytest

from tests.processes import dask_process


@pytest.fixture
def cluster(here):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    worker = ("worker", "--nthreads", "1", "--no-nanny")
    with dask_process("scheduler", "--port", "0"), dask_process(*worker) as first_worker, dask_process(*worker):
        with distributed.Client(scheduler_file="scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, first_worker
