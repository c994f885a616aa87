"""Running calls on a dask.distributed cluster whose workers see the station's folders."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError

from aerostrata.errors import MissingExtraError, UsageError
from aerostrata.station.workers import Call, Reply, execute

# The netCDF library crashes if two threads of a process use it at once.
_ONE_AT_A_TIME = threading.Lock()


class Cluster:
    """An executor that several stations' threads may share."""

    def __init__(self, address: str, timeout_s: float) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise MissingExtraError("--scheduler", "cluster") from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
            self._client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise UsageError(f"--scheduler: no working cluster at {address}: {error}") from None
        self._timeout_s = timeout_s
        self.size = max(len(self._client.nthreads()), 2)  # type: ignore[no-untyped-call]

    def map(self, calls: Sequence[Call]) -> list[Reply]:
        """Run calls in one bundle per worker: most are too short to be worth a task each."""
        from distributed import KilledWorker

        share = -(-len(calls) // self.size) or 1
        bundles = [_Bundle(calls[first : first + share]) for first in range(0, len(calls), share)]
        futures = [self._client.submit(bundle, pure=False) for bundle in bundles]
        replies: list[Reply] = []
        for bundle, future in zip(bundles, futures, strict=True):
            try:
                replies += future.result(timeout=self._timeout_s * len(bundle.calls))
            except (KilledWorker, TimeoutError) as error:
                replies += [Reply(error=f"lost on the cluster: {error!r}")] * len(bundle.calls)
            except (CancelledError, OSError):
                raise UsageError(
                    "the scheduler has gone; run the command again to resume"
                ) from None
        return replies

    def close(self) -> None:
        """Leave the cluster running."""
        self._client.close()  # type: ignore[no-untyped-call]


class _Bundle:
    """Calls as one callable, which dask does not search for references to other tasks."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = calls

    def __call__(self) -> list[Reply]:
        with _ONE_AT_A_TIME:
            return [execute(call) for call in self.calls]
