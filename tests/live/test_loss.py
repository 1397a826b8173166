"""What the recorder could not keep is counted, is unknown, and is recovered from."""

import os
import signal
import time

import pytest

import harness_kernel as kernel
from harness import eventually, now
from harness_schedlog import counts, only, states, total

# Far more than the small buffer holds.
FLOOD = 10_000


def check_books(log, expected):
    report = log.report()
    assert report["lost_events"] >= report["lost_switches"] > 0
    assert sum(row["switches"] for row in report["threads"]) + report["lost_switches"] == sum(
        thread.switches for thread in expected.values())
    assert report["coverage"] < 1
    info = log.info()
    assert (info["lost_events"], info["lost_switches"]) == (
        report["lost_events"], report["lost_switches"])
    stats = log.stats()
    losses = [total(stats, f"cpu_{name}_delta")
              for name in ["overrun", "commit_overrun", "dropped_events"]]
    assert losses[0] > 0 and sum(losses) == report["lost_events"]
    assert total(stats, "cpu_read_events_delta") == info["events"]
    assert total(stats, "cpu_entries_delta") == info["events"] + sum(
        value for (name, cpu), value in stats.items()
        if cpu is not None and name.endswith(("overrun_delta", "dropped_events_delta")))


def test_loss_is_counted_and_unknown_and_recording_recovers(puppet, record, pair, cpu):
    sleeper = puppet()
    sleeper.settle()
    before = pair.settle()
    recorder = record("-p", f"{pair.pid},{sleeper.pid}", "--buffer-size", "64K")
    log = recorder.log
    with recorder.frozen():
        flood = pair.do("pingpong", FLOOD)
        pair.settle()
        lull = now()
        time.sleep(2)
        thaw = now()

    def written_past_thaw():
        pair.do("pingpong", 1)
        return log.info()["end_ns"] > thaw

    eventually(written_past_thaw, "the log to catch up")
    recovered = pair.settle()
    start = now()
    pair.do("pingpong", 100)
    after = pair.settle()
    recorder.stop()

    check_books(log, kernel.since(before, after))
    assert "lost" in recorder.messages()
    assert "coverage" in log.text("report").lower()
    for row in only(log.rows(window=flood.window), pid=pair.pid):
        assert row["unknown_ns"] > 0
    # The kernel says that all slept through the lull: it must not read as a run or as a stall.
    for row in log.rows(window=(lull, thaw)):
        assert states(row) <= {"sleeping", "unknown"}
    for row in log.rows():
        assert (row["wait"]["max_ns"] or 0) < thaw - lull

    late = log.report(window=(start, None))
    assert (late["coverage"], late["lost_events"]) == (1, 0)
    stats = log.stats(window=(start, None))
    assert total(stats, "cpu_overrun_delta") == 0 < stats["cpu_overrun_begin", cpu]
    assert states(only(late["threads"], tid=sleeper.pid)[0]) == {"sleeping"}
    assert {row["tid"]: counts(row) for row in only(late["threads"], pid=pair.pid)} == {
        tid: thread.counts for tid, thread in kernel.since(recovered, after).items()}


@pytest.mark.any_kernel
def test_loss_just_before_the_recorder_exits_is_counted(record, pair):
    before = pair.settle()
    recorder = record("-p", pair.pid, "--buffer-size", "64K")
    with recorder.frozen():
        flood = pair.do("pingpong", FLOOD)
        after = pair.settle()
        recorder.process.send_signal(signal.SIGINT)
    log = recorder.wait()

    check_books(log, kernel.since(before, after))
    assert log.info()["end_ns"] >= flood.end
    assert all(row["unknown_ns"] > 0 for row in log.rows(window=flood.window))


@pytest.mark.any_kernel
def test_books_balance_when_the_load_never_pauses_for_the_recorder(record, pair):
    before = pair.settle()
    recorder = record("-p", pair.pid, "--buffer-size", "64K")
    for _ in range(5):
        with recorder.frozen():
            pair.do("pingpong", FLOOD // 2)
            pair.send("pingpong", FLOOD // 2)
        pair.answer()
    expected = kernel.since(before, pair.settle())

    check_books(recorder.stop(), expected)


@pytest.mark.any_kernel
def test_exit_during_loss_still_ends_the_thread_and_the_recording(puppet, record, cpu):
    target, pair = puppet(cpu=cpu), puppet(cpu=cpu)
    pair.do("partner", cpu)
    recorder = record("-p", f"{target.pid},{pair.pid}", "--buffer-size", "64K")
    with recorder.frozen():
        pair.do("pingpong", FLOOD)
        target.exit()
        dead = now()
        time.sleep(0.05)
    pair.send("exit", 0)
    log = recorder.wait()

    assert log.info()["lost_events"] > 0
    for row in only(log.rows(window=(dead, None)), tid=target.pid):
        assert states(row) <= {"unknown"}


@pytest.mark.any_kernel
def test_larger_buffer_holds_the_same_flood(record, pair):
    before = pair.settle()
    recorder = record("-p", pair.pid, "--buffer-size", "4M")
    with recorder.frozen():
        pair.do("pingpong", FLOOD)
        expected = kernel.since(before, pair.settle())
    report = recorder.stop().report()

    assert (report["lost_events"], report["coverage"]) == (0, 1)
    assert {row["tid"]: counts(row) for row in report["threads"]} == {
        tid: thread.counts for tid, thread in expected.items()}


@pytest.mark.any_kernel
def test_thousands_of_new_bystanders_are_described_while_the_recorder_waits(record, puppet):
    count = 2000
    herd = puppet()
    herd.rename("herd")
    recorder = record("-p", puppet().pid, "--all-switch-events")
    with recorder.frozen():
        herd.do("pile", count)
        eventually(lambda: len(os.listdir(f"/proc/{herd.pid}/task")) == count + 2, "the threads")
    log = recorder.stop()

    assert log.info()["lost_events"] == 0
    described = only(log.events("--neighbours"), pid=herd.pid, name="herd")
    assert len({event["tid"] for event in described}) >= count
