"""The recorder without a user: in the background, after a hang-up, and on its defaults."""

import fcntl
import json
import os
import re
import signal
import termios

import pytest

import harness_kernel as kernel
from harness import NOBODY, eventually
from harness_puppet import PUPPET, Puppet
from harness_schedlog import BANNER, SCHEDLOG, Log, counts, run

pytestmark = pytest.mark.any_kernel


def test_detach_returns_once_events_flow(privilege, puppet, tmp_path):
    """run() waits for the pipes too, so it hangs if the recorder keeps them."""
    target, log = puppet(), Log(tmp_path / "log")
    before = target.settle()
    errors = run("record", "-p", target.pid, "-o", log.path, "--detach").stderr
    recorder = int(re.search(r"'kill (\d+)'", errors)[1])
    target.do("nap", 5, 100)
    expected = kernel.since(before, target.settle())[target.pid]

    assert errors.startswith(BANNER) and log.info()["live"]
    assert os.getsid(recorder) == recorder
    os.kill(recorder, signal.SIGTERM)
    eventually(lambda: not log.info()["live"], "the recorder to end")
    assert counts(log.row(target.pid)) == expected.counts


def test_detach_reports_a_failure_to_start(privilege, tmp_path):
    errors = run("record", "-a", "-o", tmp_path / "missing/log", "--detach", status=1).stderr

    assert "missing" in errors and BANNER not in errors


@pytest.mark.parametrize("nohup", [False, True], ids=["plain", "nohup"])
def test_dropped_terminal_ends_the_recording_unless_under_nohup(puppet, record, nohup):
    screen, line = os.openpty()

    def log_in():
        os.setsid()
        fcntl.ioctl(line, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGHUP, signal.SIG_IGN if nohup else signal.SIG_DFL)

    target = puppet()
    before = target.settle()
    recorder = record("-p", target.pid, preexec_fn=log_in)
    target.do("nap", 5, 100)
    target.settle()
    os.close(line)
    os.close(screen)
    if nohup:
        target.do("nap", 5, 20_000)
    expected = kernel.since(before, target.settle())[target.pid]
    log = recorder.stop() if nohup else recorder.wait()

    assert counts(log.row(target.pid)) == expected.counts
    assert "wrote" in recorder.messages()


def test_settings_are_used_and_announced_and_flags_win(puppet, record, tmp_path):
    file = tmp_path / "config"
    file.write_text("[record]\nall-switch-events = true\nclockid = monotonic\nresolution = 1us\n")
    recorder = record("-p", puppet().pid, "--resolution", "10ns", env={"SCHEDLOG_CONFIG": file})
    info = recorder.stop().info()

    assert (info["all_switch_events"], info["clockid"], info["resolution_ns"]) == (
        True, "monotonic", 10)
    assert f"from {file}: all-switch-events=true clockid=monotonic\n" in recorder.messages()


def test_list_names_one_feature_a_line(privilege):
    features = run("list", "--show-features").stdout.splitlines()

    assert {"set-clockid", "clockid-perf", "backend-bpf", "kernel-stacks"} <= set(features)
    assert all(re.fullmatch(r"[a-z_-]+", feature) for feature in features)


def test_list_says_what_is_missing_for_lack_of_privilege(privilege):
    result = run(f"--reuid={NOBODY}", "--inh-caps=+dac_read_search",
                 "--ambient-caps=+dac_read_search", SCHEDLOG, "list", "--json", program="setpriv")
    features = {feature["name"]: feature for feature in json.loads(result.stdout)["features"]}

    assert features["set-clockid"]["supported"] and not features["backend-bpf"]["supported"]
    assert "CAP_BPF" in features["backend-bpf"]["reason"] and "sudo" in result.stderr


@pytest.mark.parametrize("given, taken", [(0, -10), (3, 3), (-15, -15)])
def test_recorder_raises_its_priority_unless_given_one_and_never_its_commands(record, given, taken):
    recorder = record("--", PUPPET, preexec_fn=lambda: os.setpriority(os.PRIO_PROCESS, 0, given))
    command = Puppet(recorder.process)

    def priorities():
        return {os.getpriority(os.PRIO_PROCESS, int(tid))
                for tid in os.listdir(f"/proc/{recorder.process.pid}/task")}

    assert os.getpriority(os.PRIO_PROCESS, command.pid) == given
    eventually(lambda: priorities() == {taken}, f"every thread to be at nice {taken}")
    recorder.stop()
