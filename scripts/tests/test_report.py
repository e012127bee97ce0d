# SPDX-License-Identifier: GPL-2.0
"""What make test leaves behind, which tests it chooses, and how it judges other people's."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from glue.base import Error, manifest
from glue.commands.test import choose
from glue.testing import catalogue, report, tap
from glue.testing.compare import NoRegression
from glue.testing.guest_test import GuestTest
from glue.testing.tap import Case


class Files(unittest.TestCase):
    def test_both_forms_have_every_verdict(self):
        out = Path(self.enterContext(tempfile.TemporaryDirectory()))
        report.write([report.Result("a/good", [Case("one"), Case("two # SKIP")], 1),
                      report.Result("b/bad", [Case("three", "ok 9 <x>\n\x1b[0m & why")], 2)], out)
        self.assertEqual([(case.name, bool(case.failure))
                          for case in tap.parse((out / "results.ktap").read_text())],
                         [("a/good.one", False), ("a/good.two  SKIP", False),
                          ("b/bad.three", True)])
        root = ElementTree.parse(out / "junit.xml").getroot()
        self.assertEqual([(each.get("name"), each.get("tests"), each.get("failures"))
                          for each in root], [("a/good", "2", "0"), ("b/bad", "1", "1")])
        self.assertEqual(root.find(".//failure").text, "ok 9 <x>\n?[0m & why")


class Choice(unittest.TestCase):
    def choose(self, **variables):
        with mock.patch.dict(os.environ, {"ONLY": "", "BOARD": "", "KERNEL_IMAGE": "",
                                          "FLAVOR": ""} | variables):
            return choose(catalogue.everything(), catalogue.QUICK)

    def test_a_group(self):
        self.assertIn("tad/counts", self.choose(ONLY="tad-driver"))
        quick = self.choose()
        self.assertLessEqual({"tad/partid", "compare/tad-counts", "host/tap", "lint/shell"},
                             set(quick))
        self.assertFalse({"tad/counts", "host/mutate"} & set(quick))

    def test_a_mistake_in_a_tests_toml_is_named(self):
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (top / "toy").mkdir()
        self.enterContext(mock.patch.object(manifest, "TESTS", top))
        self.enterContext(mock.patch("glue.base.errors.REPO", top))
        boot = 'board = "epyc"\ncommand = "true"\n'
        row = '[[compare.a.row]]\ncase = "b"\ndid = ""\npatch = ""\n'
        for text, cause in (("[tests.a]", "unknown key 'tests'"),
                            (f"[test.a]\n{boot}flavour = 1", "flavour"),
                            (f"[compare.a]\n{boot}{row}", "b needs a symptom or a crash")):
            (top / "toy/tests.toml").write_text(text)
            self.assertRaisesRegex(Error, f"^toy/tests.toml: .*{cause}", self.choose)

    def test_a_flavor_loads_the_drivers_that_a_test_expects(self):
        tests = self.choose(FLAVOR=" Distro", ONLY="*")
        self.assertEqual({test.flavor for test in tests.values()}, {"distro"})
        self.assertEqual([name for name in ("poll/amd-day", "poll/amd-reload", "distro/likwid")
                          if "do insmod" in tests[name].command], ["poll/amd-day"])
        self.assertFalse({"compare/mpam", "models/snowridge-stock", "lint/shell"} & set(tests))
        self.assertNotIn("poll/amd-reload", self.choose(FLAVOR="bench", ONLY="*"))
        self.assertRaisesRegex(Error, "no flavor 'debian'", self.choose, FLAVOR="debian")

    def test_a_board(self):
        self.assertEqual(list(self.choose(BOARD="odyssey", ONLY="*/selftest*")),
                         ["tad/selftest-odyssey"])
        self.assertRaisesRegex(Error, "no board 'nope'", self.choose, BOARD="nope")

    def test_an_image_replaces_the_patched_test_kernel_only(self):
        image = Path(self.enterContext(tempfile.TemporaryDirectory()), "image")
        self.assertRaisesRegex(Error, "there is no kernel", self.choose, KERNEL_IMAGE=str(image))
        image.write_text("text")
        self.assertRaisesRegex(Error, "is no kernel image", self.choose, KERNEL_IMAGE=str(image))
        image.write_bytes(bytes(0x202) + b"HdrS")
        entries = self.choose(KERNEL_IMAGE=str(image))
        self.assertEqual(entries["iio/kunit"].guests[0].kernel, image)
        self.assertFalse({"tad/kunit", "iio/reload", "compare/iio-icelake", "lint/shell",
                          "models/snowridge-stock"} & set(entries))


class OtherPeoples(unittest.TestCase):
    def failures(self, stock, patched):
        judge = NoRegression(GuestTest("cn10k", ""), [], ["listed"]).judge
        return [case.name for case in judge(stock, patched, "") if case.failure]

    def test_what_passes_on_stock_must_be_listed_and_pass(self):
        good, bad, other = Case("listed"), Case("listed", "not ok"), Case("other", "not ok")
        self.assertEqual(self.failures([good, other], [good, other]), [])
        self.assertEqual(self.failures([good], [bad]), ["patched: listed"])
        self.assertEqual(self.failures([good], []), ["patched: listed"])
        self.assertEqual(self.failures([bad], [good]), ["stock: listed"])
        self.assertEqual(self.failures([good, Case("other")], [good]), ["stock: other"])
        self.assertEqual(self.failures([good], [good, Case("run", "oops")]), ["patched: run"])
