# SPDX-License-Identifier: GPL-2.0
"""The real series and the real demo."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from glue.base import REPO, Git
from glue.series import MAINLINE, QEMU, export, index
from glue.series.stored import numbered


class Product(unittest.TestCase):
    def test_the_stored_series_is_what_refresh_would_write(self):
        for series in (MAINLINE, QEMU):
            self.assertEqual(numbered(series.render(series.source.store(), *series.commits())),
                             series.stored())

    def test_the_index_and_maintainers_are_what_refresh_would_write(self):
        self.assertEqual(list(index.outdated()), [])

    def test_every_link_leads_somewhere(self):
        for page in (*REPO.glob("*.md"), *REPO.glob("docs/*.md"), REPO / "patches/README.md"):
            for path, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(f"{page.name}: {path}#{heading}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if heading:
                        titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                        self.assertIn(heading, [re.sub(r"[^\w -]", "", title).replace(" ", "-")
                                                for title in titles])

    def test_the_export_goes_onto_pristine_linux_with_git_am(self):
        base, tip = MAINLINE.commits()
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        export.write(export.mails(MAINLINE, base, tip), top / "out")

        (top / "linux").mkdir()
        git = Git(top / "linux/.git", top / "linux")
        git("init")
        (git.git_dir / "objects/info/alternates").write_text(
            f"{MAINLINE.source.store().git_dir}/objects\n")
        # git am checks out what it needs; the other 90,000 files would only cost time.
        git("sparse-checkout", "set", "drivers/perf")
        git("checkout", "--detach", base)
        git("am", "--whitespace=error",
            *(top / "out" / name for name in (top / "out/series").read_text().split()))
        self.assertEqual(git("diff-tree", "-r", "HEAD", tip), "")

    def test_every_patch_is_tagged_and_unsigned(self):
        mails = export.mails(MAINLINE, *MAINLINE.commits())
        for name in mails["series"].decode().split():
            self.assertIn(b"\nAssisted-by: LLM", mails[name], name)
            self.assertNotIn(b"\nSigned-off-by", mails[name], name)

    def test_the_demo(self):
        done = subprocess.run(["make", "demo", "ONLY=tad"], cwd=REPO, capture_output=True,
                              text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r" 10[01]\d{3} +tad/tad_alloc_any,partid=\d+/")
        self.assertIn("$ perf stat -M tad_hit_rate", done.stdout)

        quoted, shown = (re.findall(r"(?m)^ (web|db|batch) +([\d.]+) *$", text)
                         for text in ((REPO / "README.md").read_text(), done.stdout))
        self.assertEqual(len(quoted), 6)
        # The first four vary from run to run. The demo itself checks that web's rises.
        for (group, rate), (other, printed) in zip(quoted[4:], shown[4:], strict=True):
            self.assertEqual(group, other)
            self.assertAlmostEqual(float(rate), float(printed), delta=5, msg=group)
