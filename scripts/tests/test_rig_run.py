# SPDX-License-Identifier: GPL-2.0
"""rig/run, as a user calls it."""

import os
import pty
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from glue import build
from glue.base import REPO
from glue.vm import initramfs

# Not a part of a plain make test
SLOW = True

RUN = REPO / "rig/run"
QUICK = ["cn10k", "--set", "firmware=dt", "--set", "cpus=1"]
TERMS = ["--", "ls", "/sys/bus/event_source/devices/tad/format"]


class RigRun(unittest.TestCase):
    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def rig(self, *words, status=0, stdin=b""):
        done = subprocess.run([RUN, *words], cwd=self.dir, input=stdin, capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        if kept := re.search(rb"qemu.log are in (.*)", done.stderr):
            shutil.rmtree(kept[1])
        return done

    def test_output_and_status_are_the_command_s(self):
        done = self.rig(*QUICK, "--", "sh", "-c", 'printf "%s|" "$@"; echo e | tee /dev/stderr; '
                        "sleep 1d & exit 7", "sh", "a b", "$x'", "--", "", status=7)
        self.assertEqual(done.stdout, b"a b|$x'|--||e\n")
        self.assertRegex(done.stderr, rb"(^|\n)e\n$")

    def test_an_unknown_command_gives_127(self):
        self.assertIn(b"nonesuch: command not found",
                      self.rig(*QUICK, "--", "nonesuch", status=127).stderr)

    def test_copied_files_arrive_whole_and_output_leaves_whole(self):
        data = os.urandom(1 << 20)
        (self.dir / "a b").write_bytes(data)
        (self.dir / "dir").mkdir()
        (self.dir / "dir/show").write_text("#!/bin/sh\ncat 'a b'\n")
        (self.dir / "dir/show").chmod(0o755)
        done = self.rig(*QUICK, "--copy", "a b", "--copy", "dir/", "--", "dir/show")
        self.assertTrue(done.stdout == data)

    def test_append_and_set(self):
        done = self.rig("cn10k", "--append", "one=1 two", "--set", "cpus=3", "--",
                        "cat", "/proc/cmdline", "/sys/devices/system/cpu/online")
        self.assertRegex(done.stdout, rb" one=1 two.*\n0-2\n$")

    def test_a_seed_repeats_a_run_of_racing_tasks(self):
        def run(seed):
            return self.rig("epyc", "--seed", seed, "--set", "shift=3", "--", "sh", "-ec",
                            "date; cat /proc/sys/kernel/random/boot_id; "
                            "SEED=1 OPERATIONS=400 stress-random random_operations; "
                            "grep 'now at' /proc/timer_list").stdout
        first = run("1")
        self.assertEqual(run("1"), first)
        self.assertNotEqual(run("2"), first)

    def test_a_bad_seed_is_named(self):
        for seed in ("x", "-1", "", str(2**64)):
            self.assertIn(f"'{seed}' is not a number".encode(),
                          self.rig("epyc", f"--seed={seed}", status=125).stderr)

    def test_stock_kernel_and_patched_kernel(self):
        self.assertEqual(self.rig(*QUICK, *TERMS).stdout,
                         b"event\npartid\npartid_en\nresctrl_id\n")
        self.assertEqual(self.rig(*QUICK, "--stock", *TERMS).stdout, b"event\n")

    def test_a_kernel_from_elsewhere(self):
        shutil.copy(build.kernel(build.ARCHES["arm64"], stock=True), self.dir / "my,Image")
        self.assertEqual(self.rig(*QUICK, "--kernel", "my,Image", *TERMS).stdout, b"event\n")

    def test_crash_and_time_out_have_their_own_statuses(self):
        self.rig(*QUICK, "--", "sh", "-c", "echo PANIC >/sys/kernel/debug/provoke-crash/DIRECT",
                 status=123)
        self.rig(*QUICK, "--timeout", "0.5", "--", "sleep", "1d", status=124)

    def test_a_reader_that_leaves_ends_the_run(self):
        with subprocess.Popen([RUN, *QUICK, "--", "yes"], stdout=subprocess.PIPE) as run:
            self.assertEqual(run.stdout.readline(), b"y\n")
        self.assertEqual(run.returncode, 141)

    def test_output_that_cannot_be_written(self):
        for command in (["echo", "little"], ["yes"]):
            with open("/dev/full", "w") as full:
                done = subprocess.run([RUN, *QUICK, "--", *command], stdout=full,
                                      stderr=subprocess.PIPE)
            self.assertEqual(done.returncode, 125)
            self.assertRegex(done.stderr, b"No space left on device\n.*could not be written")

    def test_a_copy_that_is_too_big_says_how_much_memory_it_needs(self):
        with (self.dir / "big").open("wb") as file:
            file.truncate(300 << 20)
        words = [*QUICK, "--copy", "big", "--", "stat", "-c", "%s", "big"]
        advice = re.search(rb"--set (memory=\d+)", self.rig(*words, status=125).stderr)
        self.assertEqual(int(self.rig("--set", advice[1], *words).stdout), 300 << 20)

    def test_the_extras_come_when_they_are_named(self):
        (self.dir / "script").write_text("perf-stock version; ls /opt/kselftest/uncore/park_test")
        self.assertRegex(self.rig(*QUICK, "--copy", "script", "--", "sh", "-e", "script").stdout,
                         b"perf version.*\n/opt/kselftest")
        hidden = ["--", "sh", "-c", "ls /opt; perf-st''ock version"]
        done = self.rig(*QUICK, *hidden, status=127)
        self.assertEqual(done.stdout.split(), [b"doc", b"perf-tests", b"tests"])
        self.assertIn(b"Add --with perf-stock", done.stderr)
        self.rig(*QUICK, "--with", "perf-stock", *hidden)

    def test_out_comes_back_however_the_run_ends(self):
        (out := self.dir / "it's, \"out\"").mkdir()
        (out / "mine").write_text("kept")
        (out / "log").symlink_to(out / "mine")
        for status, end in ((3, "exit 3"), (124, "sleep 1d"),
                            (123, "echo PANIC >/sys/kernel/debug/provoke-crash/DIRECT")):
            self.rig(*QUICK, "--out", out, "--timeout", "30", "--", "sh", "-c",
                     f"mkdir '/out/a b'; seq {status} | tee '/out/a b/c' >/out/log; {end}",
                     status=status)
            for name in ("log", "a b/c"):
                self.assertEqual((out / name).read_text().split()[-1], str(status))
        self.assertEqual((out / "mine").read_text(), "kept")

    def test_out_loses_nothing_to_a_name_that_is_taken(self):
        (self.dir / "out/b").mkdir(parents=True)
        done = self.rig(*QUICK, "--out", "out", "--", "sh", "-c", "echo 1 | tee /out/a /out/b",
                        status=125)
        kept = Path(re.search(r"All of /out is in (.*)", done.stderr.decode())[1])
        self.assertEqual([(kept / name).read_text() for name in "ab"], ["1\n"] * 2)
        self.assertIn(b"is not a directory",
                      self.rig(*QUICK, "--out", kept / "a", "--", "true", status=125).stderr)

    def test_a_root_may_exceed_the_memory_and_is_not_written_to(self):
        (root := self.dir / "my, root").mkdir()
        (root / "bin").mkdir()
        shutil.copy(initramfs.shell(build.ARCHES["arm64"])["bin/busybox"], root / "bin")
        (root / "big").write_bytes(b"x" * (300 << 20) + b"end\n")
        (self.dir / "brought").write_text("brought\n")
        done = self.rig(*QUICK, "--set", "memory=256", "--root", root, "--copy", "brought",
                        "--out", "out", "--", "busybox", "sh", "-ec",
                        "busybox tail -c 5 /big; busybox cat brought; busybox rm /big; "
                        "perf stat -e tad/event=0x1c/ -o /out/counts touch-lines 100")
        self.assertEqual(done.stdout, b"xend\nbrought\n")
        self.assertRegex((self.dir / "out/counts").read_text(), r"\d+ +tad/event")
        self.assertEqual(sorted(path.name for path in root.rglob("*")), ["big", "bin", "busybox"])

    def test_the_printed_command_attaches_a_debugger(self):
        with subprocess.Popen([RUN, "goldmont", "--set", "watch=off", "--gdb", "--", "echo", "ran"],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
            self.addCleanup(run.terminate)
            attach = next(line for line in run.stderr if "target remote" in line).strip()
            said = subprocess.run(f"{attach} -batch -ex 'hbreak resctrl_init' -ex continue "
                                  "-ex delete -ex detach", shell=True, capture_output=True).stdout
            self.assertRegex(said, rb"Breakpoint 1, \S+ in resctrl_init")
            self.assertEqual((run.stdout.read(), run.wait()), ("ran\n", 0))

    def test_commands_from_standard_input(self):
        self.assertEqual(self.rig(*QUICK, stdin=b"x=6\necho $((x * 7))\n").stdout, b"42\n")

    def test_a_shell_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        shell = subprocess.Popen([RUN, *QUICK, "--timeout", "300"], stdin=theirs, stdout=theirs,
                                 stderr=subprocess.DEVNULL)
        os.close(theirs)
        for prompt, keys in ((b"~# ", b"echo $((6 * 7))\r"), (b"42\r", b"exit 5\r")):
            seen = b""
            while prompt not in seen:
                seen += os.read(ours, 4096)
            os.write(ours, keys)
        self.assertEqual(shell.wait(), 5)

    def test_bad_input_is_named(self):
        (self.dir / "text").write_text("no kernel")
        (self.dir / "dir").mkdir()
        (self.dir / "dir/text").touch()
        for words, message in (
                ([], "BOARD"),
                (["cn11k"], "no board 'cn11k'. The boards are broadwell, cn10k"),
                (["cn10k", "uname"], "unrecognized arguments: uname"),
                (["cn10k", "--set", "tads"], "'tads' is not KEY=VALUE"),
                (["cn10k", "--set", "colour=red"], "no setting 'colour'"),
                (["cn10k", "--set", "tads=0"], "tads must be 1 to 128, not '0'"),
                (["cn10k", "--set", "tads=x"], "tads must be 1 to 128, not 'x'"),
                (["odyssey", "--set", "firmware=dt"], "firmware must be acpi, not 'dt'"),
                (["cn10k", "--timeout", "0"], "'0' is not a positive number"),
                (["cn10k", "--copy", "absent"], "cannot copy absent"),
                (["cn10k", "--copy", "text", "--copy", "dir/text"], "the same name"),
                (["cn10k", "--root", "text"], "'text' is not a directory"),
                (["cn10k", "--root", "dir", "--out", "dir/out"], "inside --root"),
                (["cn10k", "--modules", "dir"], "needs the --kernel"),
                (["cn10k", "--base", "5.4"], "no base '5.4'"),
                (["cn10k", "--kernel", "absent"], "no kernel image absent"),
                (["cn10k", "--kernel", "text"], "text is not a kernel image")):
            with self.subTest(words):
                self.assertIn(message, self.rig(*words, status=125).stderr.decode())
