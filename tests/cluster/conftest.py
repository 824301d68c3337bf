import logging
from functools import partial

import pytest

from logicover.cluster import workers

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="package")
def start_cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    return partial(distributed.LocalCluster, threads_per_worker=1, memory_limit=0, **options)


@pytest.fixture(scope="package")
def client(start_cluster):
    with start_cluster(n_workers=2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def sent(monkeypatch):
    """The worker and the size of each shipment of data."""
    shipments, scatter = [], distributed.Client.scatter

    def counting(self, data, workers, **options):
        shipments.append((workers[0], len(data[0])))
        return scatter(self, data, workers=workers, **options)

    monkeypatch.setattr(distributed.Client, "scatter", counting)
    return shipments


@pytest.fixture
def calls(monkeypatch):
    """The bytes of each call and of its answer."""
    sizes, attempt = [], workers.Workers._try

    def counting(self, worker, work, shared, call):
        answer = attempt(self, worker, work, shared, call)
        sizes.append((len(work), len(answer)))
        return answer

    monkeypatch.setattr(workers.Workers, "_try", counting)
    return sizes
