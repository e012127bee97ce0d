# SPDX-License-Identifier: GPL-2.0
"""make check-series: what a maintainer's robot would check, patch by patch.

A check that has passed is remembered under a hash of its inputs, so a run can
be stopped and resumed, and a reworded message costs no build.
"""
