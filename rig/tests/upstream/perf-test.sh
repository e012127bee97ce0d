#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf-test.sh PATTERN...: the cases of perf test that match, as TAP.

PATH=/opt/tests/upstream/bin:$PATH

perf test --sequential "$@" 2>&1 | awk '
	match($0, /: (Ok|Skip|FAILED)[^:]*$/) && sub(/^ *[0-9.]+: /, "") {
		match($0, / *: (Ok|Skip|FAILED)[^:]*$/)
		name = substr($0, 1, RSTART - 1)
		verdict = substr($0, RSTART)
		print (verdict ~ /: Ok/ ? "ok" : "not ok"), ++count, name
		next
	}
	{ print "#", $0 }
	END { print "1.." count }'
