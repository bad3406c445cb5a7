"""Workers do not multiply the threads of BLAS."""

import threading
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from rescca.support import parallel
from rescca.support.parallel import ordered_map, parallel_list


@pytest.fixture
def local(monkeypatch):
    """A BLAS that keeps a limit for each thread, as OpenBLAS on OpenMP does."""
    own = threading.local()

    def limit(limits, user_api):
        own.limit = limits
        return nullcontext()

    monkeypatch.setattr(parallel, "_controller", lambda: SimpleNamespace(limit=limit))
    return lambda _: getattr(own, "limit", None)


def test_the_limit_reaches_each_worker(local):
    assert parallel_list(local, range(4), 2) == [1] * 4
    assert list(ordered_map(local, range(4), 6, most=2)) == [3] * 4
