"""Since Linux 7.0, the kernel skips a hook on a CPU where another task was preempted in it."""

import os
import shutil
import subprocess

import pytest

import harness_kernel as kernel
from harness import eventually, now
from harness_puppet import PUPPET
from harness_schedlog import counts, total

# A guest has full preemption, and real-time tasks do no harm there.
pytestmark = [pytest.mark.guest_only,
              pytest.mark.skipif(int(os.uname().release.split(".")[0]) < 7,
                                 reason="this kernel does not preempt hooks")]


def make_real_time(target):
    os.sched_setscheduler(target.pid, os.SCHED_FIFO, os.sched_param(1))


def skips_of(pid):
    """The kernel's own count, over all the programs that a process has loaded."""
    return sum(int(line.split()[1]) for fd in os.listdir(f"/proc/{pid}/fd")
               for line in kernel.read(pid, f"fdinfo/{fd}").splitlines()
               if line.startswith(b"recursion_misses:"))


def test_spare_hooks_miss_no_process(record, puppet, tmp_path, token, cpu):
    program, runs, shells = shutil.copy(PUPPET, tmp_path / token), 100, 3
    interrupter = puppet(cpu=cpu)
    make_real_time(interrupter)
    recorder = record("-p", token)
    interrupter.send("nap", 1_000_000, 300)
    loop = ["sh", "-c", f"for i in $(seq {runs}); do {program}; done"]
    for shell in [subprocess.Popen(loop, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                   preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
                  for _ in range(shells)]:
        assert shell.wait() == 0
    skips = skips_of(recorder.process.pid)
    log = recorder.stop()

    assert skips > 0
    report = log.report()
    assert (len(report["threads"]), report["lost_events"]) == (shells * runs, 0)


def test_skip_of_every_copy_is_counted_and_the_selection_recovers(record, puppet, token, cpu):
    targets = [puppet(cpu=cpu) for _ in range(12)]
    crowd = [puppet(cpu=cpu) for _ in range(12)]
    recorder = record("-p", token)
    log = recorder.log
    for each in crowd:
        each.send("flicker")
    # While a target runs, those of the crowd that were preempted in a copy stay there.
    for target in targets:
        make_real_time(target)
        target.rename(token)
    for each in crowd:
        each.process.kill()
        each.process.wait()

    def whole_again():
        start = now()
        before = {target.pid: target.settle() for target in targets}
        for target in targets:
            target.do("nap", 5, 1000)
        made = {pid: kernel.since(before[pid], kernel.settle(pid))[pid].counts for pid in before}
        end = now()
        eventually(lambda: log.info()["end_ns"] > end, "the log to catch up")
        report = log.report(window=(start, None))
        return report["coverage"] == 1 and (report["threads"], made)

    rows, made = eventually(whole_again, "the loss to end")
    recorder.stop()

    assert {row["tid"]: counts(row) for row in rows} == made
    assert total(log.stats(), "cpu_commit_overrun_delta") > 0
    assert log.report()["coverage"] < 1
