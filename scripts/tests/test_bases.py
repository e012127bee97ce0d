# SPDX-License-Identifier: GPL-2.0
"""Each real series applies to each kernel that it is promised for."""

import fnmatch
import tempfile
import unittest
from pathlib import Path

from glue.base import REPO, Git, cache, markdown
from glue.series import MAINLINE, backport
from glue.series.stored import needed_files, with_needs
from glue.testing import catalogue, lts


class Bases(unittest.TestCase):
    def applies(self, series):
        source, stored = series.source, series.parse(series.stored())
        self.assertTrue(stored)

        def whole_and_topic_by_topic():
            with tempfile.TemporaryDirectory() as scratch:
                git = Git(Path(scratch), source.excerpt(needed_files(stored)))
                git("init")
                git("add", "--all", "--force")
                stock = git("write-tree")
                for topics in (stored, *(with_needs(stored, [topic.name]) for topic in stored)):
                    git("read-tree", stock)
                    for patch in (patch for topic in topics for patch in topic.patches):
                        patch.stage(git, f"{source.title}, on the way to {topics[-1].name}")

        cache.remember(cache.digest(Path(__file__), source.sha256, repr(stored)),
                       whole_and_topic_by_topic)

    def test_the_default_series_applies(self):
        self.applies(MAINLINE)

    def test_each_backport_applies(self):
        for base, series in backport.backports().items():
            with self.subTest(base):
                self.applies(series)

    def test_an_lts_base_has_the_tests_of_what_it_carries(self):
        every = catalogue.in_guests(MAINLINE)
        for base in ("6.12", "6.18"):
            series = backport.for_base(base)
            tests, (scenarios, changes) = catalogue.in_guests(series), lts.rules(series)
            self.assertLessEqual({"tad/counts", "poll/amd-day", "compare/lock-leak",
                                  "compare/amd-park"}, set(tests))
            self.assertFalse({"tad/follow", "poll/kunit", "compare/amd-growth"} & set(tests))
            command = tests["compare/perf-test-totals"].test.command
            self.assertIn("A parked domain", command)
            self.assertNotIn("No event on CPU 0", command)
            for pattern in (*scenarios, *changes):
                self.assertTrue(fnmatch.filter(every, pattern), f"no test is called {pattern}")
        self.assertEqual(catalogue.in_guests(backport.for_base("7.3.4")), every)

    def test_the_manual_says_what_each_base_has(self):
        """left_out() fails for a patch that is missing without a reason."""
        bases = backport.backports()
        lacks = [[name.partition("/")[0] for names in series.left_out().values() for name in names]
                 for series in bases.values()]
        rows = [(f"`{topic.name}`", str(whole := len(topic.patches)),
                 *(str(whole - each.count(topic.name) or "") for each in lacks))
                for topic in MAINLINE.parse(MAINLINE.stored())]
        table = markdown(("topic", backport.release(MAINLINE.source.version), *bases), rows)
        self.assertTrue(table in (REPO / "docs/carrying.md").read_text(), f"it lacks:\n{table}")
