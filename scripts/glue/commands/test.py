# SPDX-License-Identifier: GPL-2.0

import os
from dataclasses import replace
from pathlib import Path

from ..base import Error, say
from ..build import FLAVORS
from ..testing import catalogue, compare, runner
from ..testing.guest_test import GuestTest
from ..testing.runner import Test
from ..vm import boards, guest

# A driver of another vendor's hardware refuses.
LOAD_DRIVERS = "for module in /lib/modules/*.ko; do insmod $module 2>/dev/null; done; "


def _with_image(tests: dict[str, Test], image: Path) -> dict[str, Test]:
    """The tests that boot nothing but the patched test kernel of the image's architecture"""
    wanted = [(False, "test", guest.image_arch(image))]
    modules = os.environ.get("KERNEL_MODULES")
    tests = {name: replace(test.guests[0], kernel=image,
                           modules=Path(modules).expanduser() if modules else None)
             for name, test in tests.items()
             if [(each.stock, each.flavor, each.arch()) for each in test.guests] == wanted}
    if not tests:
        raise Error(f"{image} is no kernel image for any of these tests")
    return tests


def _with_flavor(tests: dict[str, Test], flavor: str) -> dict[str, Test]:
    """The tests that boot nothing but a patched kernel, and that this flavor can take over"""
    if flavor not in FLAVORS:
        raise Error(f"there is no flavor '{flavor}'. The flavors are {', '.join(FLAVORS)}")
    # What each test's command needs before it, by the flavor that it is written for
    before = {"test": LOAD_DRIVERS, "modules": ""} if "modules" in FLAVORS[flavor] else {"test": ""}
    before[flavor] = ""
    return {name: replace(test, flavor=flavor, command=before[test.flavor] + test.command)
            for name, test in tests.items()
            if isinstance(test, GuestTest) and not test.stock and test.flavor in before}


def choose(tests: dict[str, Test], default: str) -> dict[str, Test]:
    if board := os.environ.get("BOARD"):
        boards.load(board, {})
        tests = {name: test for name, test in tests.items()
                 if any(each.board == board for each in test.guests)}
    if flavor := os.environ.get("FLAVOR", "").strip().lower():
        if os.environ.get("KERNEL_IMAGE"):
            raise Error("FLAVOR and KERNEL_IMAGE each name a kernel: give one of them")
        tests = _with_flavor(tests, flavor)
    if image := os.environ.get("KERNEL_IMAGE"):
        tests = _with_image(tests, Path(image).expanduser())
    elif os.environ.get("KERNEL_MODULES"):
        raise Error("KERNEL_MODULES needs the KERNEL_IMAGE that they belong to")
    return catalogue.select(tests, os.environ.get("ONLY") or ("*" if board or image else default))


def main(among: str = "", default: str = catalogue.QUICK) -> int:
    """Run the tests that the variables choose, of those whose names start with `among`."""
    known = {name: test for name, test in catalogue.everything().items() if name.startswith(among)}
    tests = choose(known, default)
    say(f"Running {len(tests)} of the {len(known)} tests. ONLY='*' runs all")
    out = runner.output_directory("results")
    results = runner.run(tests, out)
    print(compare.report({name: test for name, test in known.items()
                          if isinstance(test, compare.Comparison) and test.rows}), end="")
    return runner.summarize(results, out)
