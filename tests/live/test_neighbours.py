"""A bystander is recorded while it keeps a selected thread waiting, and only then."""

import os

import pytest

import harness_kernel as kernel
from harness import now, scaled
from harness_schedlog import only


def busy_pair(puppet, cpu):
    pair = puppet(cpu=cpu)
    pair.rename("bystander")
    pair.do("partner", cpu)
    return pair


@pytest.mark.parametrize("waiting", ["since before the recording", "since a wakeup"])
def test_every_switch_is_kept_while_a_selected_thread_waits(puppet, record, cpu, waiting):
    waiter, pair = puppet(cpu=cpu), busy_pair(puppet, cpu)
    os.setpriority(os.PRIO_PROCESS, waiter.pid, 19)
    waiter.do("hog", int(waiting == "since before the recording"))
    recorder = record("-p", waiter.pid)
    waiter.do("hog", 1)
    # The waiter is always runnable from here on, so it waits whenever the pair runs.
    before = pair.settle()
    start = now()
    pair.do("pingpong", 1000)
    expected = kernel.since(before, pair.settle())
    end = now()
    waiter.do("hog", 0)
    log = recorder.stop()

    events = only(log.events("--neighbours", window=(start, end)), cpu=cpu)
    for tid, thread in expected.items():
        kept = only(events, tid=tid, pid=pair.pid, name="bystander", selected=False)
        assert len(kept) == thread.switches
    for event, following in zip(events, events[1:]):
        assert event["next"]["tid"] in (following["tid"], 0)
    assert log.tids() == [waiter.pid]
    assert {event["tid"] for event in log.events()} == {waiter.pid}


@pytest.mark.any_kernel
def test_busy_bystander_on_another_cpu_adds_nothing(puppet, record, cpus):
    sleeper, pair = puppet(cpu=cpus[0]), busy_pair(puppet, cpus[1])
    # A sleeper that is pinned moves only at its next wakeup, which starts on its old CPU.
    sleeper.do("nap", 1, 1)
    recorder = record("-p", sleeper.pid)
    pair.send("pingpong", 1_000_000_000)
    before = kernel.counters(pair.pid)
    sleeper.do("nap", 50, 2000)
    assert kernel.counters(pair.pid).switches > before.switches
    log = recorder.stop()

    assert not only(log.events("--neighbours", "-w", "-M"), pid=pair.pid)
    assert not any(b"bystander" in file.read_bytes() for file in log.files())


@pytest.mark.any_kernel
@pytest.mark.parametrize("ending", ["sleeps", "moves away", "exits"])
def test_bystander_adds_nothing_once_the_wait_is_over(puppet, record, cpus, ending):
    waiter, pair, anchor = puppet(cpu=cpus[1]), busy_pair(puppet, cpus[1]), puppet()
    anchor.settle()
    recorder = record("-p", f"{waiter.pid},{anchor.pid}")
    waiter.do("hog", 1)
    pair.do("pingpong", 100)
    if ending == "sleeps":
        waiter.do("hog", 0)
        waiter.settle()
    elif ending == "moves away":
        # Pulled off the queue while it waits, as the load balancer would.
        pair.do("hog", 1)
        waiter.pin(cpus[0])
        pair.do("hog", 0)
    else:
        waiter.exit()
    pair.settle()
    rounds = max(scaled(100_000), 20_000)
    game = pair.do("pingpong", rounds)
    log = recorder.stop()

    assert only(log.events("--neighbours", window=(None, game.start)), pid=pair.pid)
    assert not only(log.events("--neighbours", window=game.window), cpu=cpus[1])
    assert log.info()["events"] < rounds
