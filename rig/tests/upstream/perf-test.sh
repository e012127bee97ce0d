#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf-test.sh PATTERN...: the cases of perf test that match, as TAP.

# busybox wants a template that ends in six Xs, and the tests have five.
# shellcheck disable=SC2317 # they call it
mktemp() {
	busybox mktemp "${@/XXXXX*/XXXXXX}"
}
export -f mktemp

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
