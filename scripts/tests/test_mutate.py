# SPDX-License-Identifier: GPL-2.0
"""The mutants still fit the code, and make mutate and make coverage count honestly."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from glue.base import Error
from glue.series import LINUX, snapshot
from glue.testing import coverage, mutation
from glue.testing.compare import comparisons
from glue.testing.guest_test import GuestTest
from glue.testing.mutation import Mutant
from glue.testing.tap import Case

# Not a part of a plain make test
SLOW = True

POLL = "kernel/events/poll.c"


class Catalogue(unittest.TestCase):
    def setUp(self):
        self.mutants = mutation.mutants()

    def test_each_changes_the_code_and_has_tests(self):
        for name, mutant in self.mutants.items():
            with self.subTest(name):
                files = mutant.files()
                self.assertNotEqual(files, {path: mutant.series.read(mutant.base(), path)
                                            for path in files})
                self.assertTrue(mutation.tests_for(mutant))

    def test_every_row_s_patch_is_undone(self):
        for boot in comparisons().values():
            for row in boot.rows:
                self.assertIn(f"undo/{row.patch}", self.mutants)

    def test_an_edit_must_have_one_place(self):
        for old, times in (("no such text", "0"), ("deadline", r"\d\d")):
            with self.assertRaisesRegex(Error, f"{POLL} has '{old}' {times} times"):
                Mutant(LINUX, POLL, [[old, ""]]).files()


class Verdicts(unittest.TestCase):
    """Each test's command says on which kernels it fails."""

    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ, CACHE=str(self.home)))
        self.boots = []

        def prepare(test, logs):
            kernel = "mutant" if test.linux_at else "series"
            self.boots.append((test.board, kernel))
            return lambda: [Case("case", "not ok" if kernel in test.command else None)]

        self.enterContext(mock.patch.multiple(GuestTest, prepare=prepare, machine=mock.Mock(),
                                              key=mock.Mock(return_value="")))

    def hunt(self, content="tree", **commands):
        mutant = mock.Mock(upto="")
        mutant.series.variant.return_value = "commit"
        mutant.series.source.store.return_value.return_value = content
        tests = {name: GuestTest(name, command) for name, command in commands.items()}
        return mutation.hunt(mutant, tests, self.home)[0]

    def test_the_first_to_fail_ends_the_hunt(self):
        self.assertEqual(self.hunt(a="", b="mutant", c="mutant"),
                         Case("a test notices", None, "b: case"))
        self.assertNotIn("c", dict(self.boots))

    def test_a_survivor_is_a_failure(self):
        self.assertEqual(self.hunt(a="", b="").failure, "all of these pass: a b")

    def test_a_test_that_always_fails_catches_nothing(self):
        for attempt in (1, 2):
            with self.assertRaisesRegex(Error, "a fails even without it"):
                self.hunt(a="mutant series")
            self.assertEqual(self.boots, [("a", "series")] * attempt)

    def test_only_another_mutant_boots_again(self):
        for content in ("one", "one", "two"):
            self.hunt(content, a="mutant")
        self.assertEqual(self.boots, [("a", "series"), ("a", "mutant"), ("a", "mutant")])


class Coverage(unittest.TestCase):
    def test_a_line_counts_if_it_is_ours_and_ran_anywhere(self):
        total = {}
        coverage.merge(total, {POLL: {1: True, 2: False, 3: False, 9: True}})
        coverage.merge(total, {POLL: {1: False, 2: True}, "a/tests/b.c": {1: True}})
        table = coverage.table({POLL: {1, 2, 3, 4}, "a/tests/b.c": {1}}, total)
        self.assertEqual(table.splitlines()[2:], [f"| {POLL} | 2 of 3 | 66.7% | 3 |",
                                                  "| all | 2 of 3 | 66.7% |  |"])

    def test_a_file_that_was_not_built_for_gcov_is_listed(self):
        table = coverage.table({POLL: {1}, "a/b.c": {1}, "a/Makefile": {1}}, {POLL: {1: True}})
        self.assertEqual(table.splitlines()[2:-2], ["| a/b.c | not measured |  |  |"])

    def test_each_file_that_the_series_changes_has_a_makefile_to_profile_it(self):
        base, tip = snapshot(LINUX)
        commit = coverage.instrumented(tip, LINUX.added_lines(base, tip))
        self.assertIn(b"CFLAGS_fs.o += --coverage", LINUX.read(commit, "tools/lib/api/fs/Build"))
