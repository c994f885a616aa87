import os
import threading
from contextlib import closing

import pytest

from aerostrata.station.workers import Call, StoppedError, Workers

PID = Call("os:getpid", ())


def test_replies_keep_the_order_of_their_calls():
    with closing(Workers(2, 60)) as workers:
        replies = workers.map([Call("math:sqrt", (n * n,)) for n in range(6)])
    assert [reply.value for reply in replies] == [0, 1, 2, 3, 4, 5]


def test_an_exception_is_a_reply():
    with closing(Workers(1, 60)) as workers:
        (reply,) = workers.map([Call("math:sqrt", (-1,))])
    assert reply.error.startswith("ValueError")


@pytest.mark.parametrize(
    ("call", "cause"), [(Call("time:sleep", (600,)), "timeout"), (Call("os:abort", ()), "crash")]
)
def test_a_hung_or_dead_worker_is_replaced(call, cause):
    with closing(Workers(1, 60)) as workers:
        (first,) = workers.map([PID])
        workers.timeout_s = 3
        (failed,) = workers.map([call])
        workers.timeout_s = 60
        (second,) = workers.map([PID])
    assert failed.error
    assert workers.restarts[cause] == 1
    assert len({first.value, second.value, os.getpid()}) == 3


def test_a_worker_is_recycled_after_its_calls():
    with closing(Workers(1, 60, max_calls=2)) as workers:
        pids = [reply.value for reply in workers.map([PID] * 4)]
    assert pids[0] == pids[1] != pids[2] == pids[3]


def test_a_swollen_worker_is_recycled():
    with closing(Workers(1, 60, max_memory_mb=1)) as workers:
        replies = workers.map([PID, PID])
    assert replies[0].value != replies[1].value


def test_stopping_does_not_wait_for_a_task():
    stop = threading.Event()
    threading.Timer(0.3, stop.set).start()
    with closing(Workers(1, 600, stop)) as workers, pytest.raises(StoppedError):
        workers.map([Call("time:sleep", (600,))])
