#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# selftests.sh 'PROGRAM [ARGUMENT]...'...: their reports, nested in one

echo "1..$#"
number=0
for command; do
	# shellcheck disable=SC2086 # it has its arguments
	timeout 60 /opt/kselftest/$command 2>&1 | sed 's/^/    /'
	((PIPESTATUS[0] == 0)) || echo -n "not "
	program=${command%% *}
	echo "ok $((++number)) ${program##*/}"
done
