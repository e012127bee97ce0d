# SPDX-License-Identifier: GPL-2.0
"""The rules of make compare and make bench."""

import copy
import re
import unittest
from functools import partial

from glue.base import REPO, manifest
from glue.testing import compare
from glue.testing.bench import Bench
from glue.testing.compare import Comparison, Row
from glue.testing.guest_test import RUN, GuestTest
from glue.testing.tap import Case

PATCH = "tad/perf-marvell-tad-filter-events-by-mpam-partid"
LOSS = Row("did", PATCH, "case", symptom="^only")
CRASH = Row("did", PATCH, "case", crash="NULL.*in_the_driver")

GOOD = Case("case", None, "all 3")
BAD = Case("case", "not ok", "only 1 of 3")
CONTROL = Case("control")
OOPS = Case(RUN, "the kernel reported: [ 1.0] Unable to handle NULL")


def failures(row, stock, patched=(GOOD,), console="", controls=()):
    boot = Comparison(GuestTest("cn10k", "true"), [row], list(controls))
    return [case.name for case in boot.judge(list(stock), list(patched), console) if case.failure]


class Rows(unittest.TestCase):
    def test_the_listed_symptom_passes(self):
        self.assertEqual(failures(LOSS, [CONTROL, BAD], controls=["control"]), [])
        self.assertEqual(failures(CRASH, [OOPS], console="NULL\nin_the_driver"), [])

    def test_passing_on_stock_fails(self):
        self.assertEqual(failures(LOSS, [GOOD]), ["stock: case"])
        self.assertEqual(failures(CRASH, [GOOD]), ["stock: case"])

    def test_failing_in_another_way_fails(self):
        self.assertEqual(failures(LOSS, [Case("case", "not ok", "EINVAL")]), ["stock: case"])
        self.assertEqual(failures(LOSS, []), ["stock: case"])
        self.assertEqual(failures(LOSS, [BAD, OOPS]), ["stock: run"])
        self.assertEqual(failures(CRASH, [OOPS], console="NULL\nelsewhere"), ["stock: case"])

    def test_only_the_listed_misuse_is_excused(self):
        row = Row("did", PATCH, "case", symptom="^only", misuse="wrong mode")
        misuse = Case(RUN, "the guest misused the hardware: model: wrong mode")
        self.assertEqual(failures(row, [BAD, misuse]), [])
        self.assertEqual(failures(row, [BAD, OOPS]), ["stock: run"])
        self.assertEqual(failures(LOSS, [BAD, misuse]), ["stock: run"])

    def test_a_control_must_pass_on_stock(self):
        self.assertEqual(failures(LOSS, [Case("control", "not ok"), BAD], controls=["control"]),
                         ["stock: control"])

    def test_the_patched_kernel_must_pass(self):
        self.assertEqual(failures(LOSS, [BAD], [BAD]), ["patched: case"])

    def test_the_manual_has_every_row_in_its_place(self):
        def without_figures(text):
            return re.sub(r"(?m)^(\| .*? \| .*?) \| .* \| (.*? \|)$", r"\1 | \2", text)

        boots = compare.comparisons()
        for boot in boots.values():
            boot.lines = [row.line("", "") for row in boot.rows]
        self.assertIn(without_figures(compare.report(boots)),
                      without_figures((REPO / "docs/compare.md").read_text()))


class Claims(unittest.TestCase):
    def setUp(self):
        self.benches = manifest.section("bench", Bench, "{topic}/")

    def broken(self, bench, figures, case=None, size=1, unit=None, more=0):
        figures = copy.deepcopy(figures)
        if case:
            figures[case, size][unit] += more
        return " ".join(claim.says for claim in self.benches[bench].claims
                        if not claim.holds(figures))

    def test_each_claim_of_the_tad_can_fail(self):
        broken = partial(self.broken, "tad/events", {
            (case, tads): {"accesses": tads if "read" in case else 3 * tads,
                           "instructions": 500 + ("stock" in case) + 7 * tads}
            for case in ("stock read", "read", "enable+disable", "enable+disable following")
            for tads in (9, 18, 48, 90)})
        self.assertEqual(broken(), "")
        self.assertIn("one register access", broken("read", 48, "accesses", 1))
        self.assertIn("fewer instructions", broken("read", 9, "instructions", 1))
        self.assertIn("is three", broken("enable+disable following", 9, "accesses", 1))
        self.assertIn("further TAD", broken("read", 90, "instructions", 50))

    def test_a_case_is_compared_with_its_own_size(self):
        broken = partial(self.broken, "pseudo-lock/goldmont", {
            (f"{case} {size}", 1): {"instructions": cost}
            for case in ("stock measure", "measure", "lock", "relock")
            for size, cost in (("smallest", 1), ("largest", 9))})
        self.assertEqual(broken(), "")
        self.assertIn("locking again", broken("relock smallest", 1, "instructions", 1))

    def test_a_claim_about_no_case_fails(self):
        self.assertIn("polling sends no IPI", self.broken("poll/hour", {}))
