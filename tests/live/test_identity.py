"""A row is one task's life, whatever happens to its ids and names."""

import collections
import time
import unicodedata

import pytest

import harness_kernel as kernel
from harness import now
from harness_schedlog import counts, only, states

AWKWARD_NAMES = ["pid=1 pid=2", "a) b", "x) R 1 (y", '<&"\\', "=1+1", "%s%n", "one\nbroken",
                 "\x1b[2J\x1b]0;x\x07", "\r\x7f\u009b2J", "é" * 8]
# The kernel keeps 15 bytes, which ends in the middle of a character.
CUT_NAME = "é" * 7


def test_reused_pid_is_a_new_task(puppet, record):
    selected, bystander = puppet(), puppet()
    bystander.rename("b")
    recorder = record("-p", selected.pid)
    selected.rename("a")
    pid = selected.do("child", 0, 5).value
    first = selected.end_child(pid)
    interlude = bystander.do("child", pid, 10)
    bystander.end_child(pid)
    selected.rename("c")
    selected.do("child", pid, 15)
    last = selected.end_child(pid)
    log = recorder.stop()

    rows = only(log.rows(), tid=pid)
    assert sorted((row["name"], counts(row)) for row in rows) == [
        ("a", first.counts), ("c", last.counts)]
    assert not only(log.rows(window=interlude.window), tid=pid)
    assert [event["name"] for event in only(log.events(), tid=pid)] == (
        ["a"] * first.switches + ["c"] * last.switches)
    assert len(log.rows("-p", pid)) == 2
    assert sum(str(pid) in line.split() for line in log.text("report").splitlines()) == 2


@pytest.mark.any_kernel
def test_pid_given_to_record_does_not_select_its_next_owner(puppet, record):
    parent, anchor = puppet(), puppet()
    parent.rename("a")
    pid = parent.do("child", 0, 0).value
    recorder = record("-p", f"{pid},{anchor.pid}")
    parent.end_child(pid)
    parent.rename("b")
    parent.do("child", pid, 10)
    log = recorder.stop()

    assert log.row(pid)["name"] == "a"
    assert {event["name"] for event in only(log.events(), tid=pid)} == {"a"}


def test_each_thread_appears_once_when_attaching_amid_thread_creation(puppet, record):
    breeder = puppet()
    breeder.do("breed")
    recorder = record("-p", breeder.pid)
    time.sleep(0.3)
    breeder.send("census")
    lives = breeder.read()
    breeder.answer()
    breeder.settle()
    calm = now()
    log = recorder.stop()

    report = log.report()
    # Multisets, since the kernel may hand out a tid twice.
    recorded = collections.Counter(row["tid"] for row in report["threads"])
    ever = collections.Counter([breeder.pid] + [tid for tid, _ in lives])
    certain = collections.Counter(
        [breeder.pid] + [tid for tid, seen in lives if seen >= report["start_ns"]])
    assert len(certain) > 9
    assert not certain - recorded, "missing"
    assert not recorded - ever, "repeated or invented"
    assert {row["pid"] for row in report["threads"]} == {breeder.pid}
    assert report["lost_events"] == 0
    haunting = [row for row in log.rows(window=(calm, None)) if row["tid"] != breeder.pid]
    # A thread leaves /proc a moment before its last switch, but it does not sleep for ever.
    gone = {event["tid"] for event in only(log.events(window=(calm, None)), state="gone")}
    assert {row["tid"] for row in haunting} <= gone


def test_exec_by_a_thread_that_is_not_the_leader_leaves_no_ghost(puppet, record, cpu):
    process = puppet(cpu=cpu)
    process.rename("old")
    process.do("partner", cpu)
    recorder = record("-p", process.pid)
    process.send("exec", "/proc/self/exe")
    assert process.read() == {"pid": process.pid}
    process.do("nap", 5, 2000)
    naps = process.do("nap", 10, 1000)
    expected = process.exit()
    log = recorder.wait()

    rows = log.rows()
    # The new name is that of /proc/self/exe.
    assert sorted(row["name"] for row in rows) == ["exe", "old", "old"]
    assert not any(row["unknown_ns"] for row in rows)
    [survivor] = only(rows, name="exe")
    assert (survivor["pid"], survivor["tid"]) == (process.pid, process.pid)
    assert counts(survivor) == expected.counts
    [afterwards] = log.rows(window=naps.window)
    assert afterwards["name"] == "exe" and "sleeping" in states(afterwards)
    assert len(only(log.events(), state="gone")) == 3


def is_harmless(text):
    return not any(unicodedata.category(letter) == "Cc" for letter in text.replace("\n", ""))


def is_name(shown, given):
    return shown == given if len(given.encode()) < 16 else shown.startswith(CUT_NAME)


@pytest.mark.any_kernel
@pytest.mark.parametrize("named", ["before", "during"])
def test_awkward_names_keep_their_ids_and_cannot_drive_a_terminal(puppet, record, cpu, named):
    actors = {name: puppet(cpu=cpu) for name in AWKWARD_NAMES}
    for name, actor in actors.items():
        actor.rename(name if named == "before" else "plain")
        kernel.settle(actor.pid)
    recorder = record("-p", ",".join(str(actor.pid) for actor in actors.values()))
    for name, actor in actors.items():
        if named == "during":
            actor.rename(name)
        actor.do("nap", 2, 1000)
    log = recorder.stop()

    rows, events = log.rows(), log.events()
    assert len(rows) == len(actors)
    for name, actor in actors.items():
        [row] = only(rows, pid=actor.pid, tid=actor.pid, unknown_ns=0)
        assert is_name(row["name"], name) and is_name(row["process"], name)
        assert is_name(only(events, pid=actor.pid, tid=actor.pid)[-1]["name"], name)

    tables = [log.text("report"), log.text("timehist", "-w", "-n", "-M", "--neighbours")]
    for table in tables:
        assert all(part in table for part in ["pid=1 pid=2", "a) b", "%s%n", "broken", CUT_NAME])
    for text in [*tables, log.text("info"), recorder.messages()]:
        assert is_harmless(text)
        assert "\nbroken" not in text


@pytest.mark.any_kernel
def test_an_exec_is_recorded_once_though_its_hook_has_spares(record):
    # Only here, for the guests lack the Python packages that it imports.
    import format_reader as reader

    log = record("--", "sh", "-c", "/bin/true; /bin/true; exit").wait()

    assert sum(event.kind == reader.EXEC for _, event, _ in reader.events(log.path)) == 3
