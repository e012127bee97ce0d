#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Upstream's selftests, one case for each.
# shellcheck source=../lib.sh
. /opt/tests/lib.sh

# passes COMMAND...: without a skip, which a selftest need not show in its status
passes() {
	timeout 120 "$@" | tee /tmp/out
	grep -q '^ok ' /tmp/out
	expect_eq "the skips" "$(grep -c '# SKIP' /tmp/out)" 0
}

perf_events() {
	passes "/opt/kselftest/perf_events/$1"
}

resctrl() {
	passes /opt/kselftest/resctrl/resctrl_tests -t "$1"
}

run_cases
