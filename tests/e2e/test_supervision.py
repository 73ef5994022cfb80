"""Progress on a terminal, and what a signal leaves behind."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BIN, EXAMPLES, design, hdfg, write

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def start(verb, *words, ignored=(), **variables):
    def set_signals():
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)

    command = [BIN / f"hdfg-{verb}", *words]
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, env=os.environ | variables, preexec_fn=set_signals
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start_writing(**options):
    """The last of its files is a pipe with no reader, so it waits there with the others written."""
    Path("out").mkdir()
    write("out/cholesky.h", "earlier")
    os.mkfifo("rule.d")
    process = start(
        "translate", EXAMPLES / "cholesky.yaml", "--target=cpp", "-oout", "--depfile=rule.d", **options
    )
    wait_until(lambda: len(list(Path("out").iterdir())) == 5)
    return process


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_leaves_no_partial_output(number):
    process = start_writing()
    process.send_signal(number)
    assert process.communicate()[1] == b""
    assert process.returncode == -number
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"]


def test_a_signal_that_was_ignored_stays_so():
    process = start_writing(ignored=[signal.SIGHUP])
    process.send_signal(signal.SIGHUP)
    assert "cholesky.yaml" in Path("rule.d").read_text()
    assert process.wait() == 0


def test_a_signal_stops_the_compiler_and_clears_its_folder():
    write(
        "compiler", "#!/bin/sh\ntrap 'touch stopped; exit' TERM\ntouch started\nwhile sleep 0.1; do :; done\n"
    )
    Path("compiler").chmod(0o755)
    Path("temporary").mkdir()
    process = start(
        "run", EXAMPLES / "crc32.yaml", "--random", "--target=cpp", CXX="./compiler", TMPDIR="temporary"
    )
    wait_until(Path("started").exists)
    assert list(Path("temporary").iterdir())
    process.terminate()
    assert process.communicate()[1] == b""
    wait_until(Path("stopped").exists)
    assert not list(Path("temporary").iterdir())


def test_long_work_shows_progress_on_a_terminal_and_clears_it():
    path = design(["s: state f64[100000]"], ["s[i] = sin(s[i] + i)"])
    process, terminal = pty.fork()
    if process == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execve(BIN / "hdfg-run", ["hdfg-run", path, "--steps=1000000"], os.environ | {"TERM": "xterm"})
    shown = b""
    while b" of 1000000" not in shown:
        shown += os.read(terminal, 1000)
    assert b"s] running " in shown
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) == -signal.SIGINT
    assert os.read(terminal, 100_000).endswith(b"\r\x1b[K")


def test_a_pipe_gets_no_progress():
    assert hdfg("run", EXAMPLES / "crc32.yaml", "--random", "--bench").stderr == ""
