#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The pseudo-locking examples of resctrl's manual, run as printed. They need goldmont.
# shellcheck source=../../guest/shell/lib.sh
. /opt/tests/lib.sh

MEASURE=/sys/kernel/debug/resctrl/newlock/pseudo_lock_measure

# transcript TITLE: the first lines of each literal block in that section, which
# are its commands and what they print at once
transcript() {
	awk -v title="$1" '
		$0 == title { inside = 1; getline; next }
		inside && /^(~~~|---|===)/ { exit }
		inside && /::$/ { getline; block = 1; next }
		!/^  [^ ]/ || /^  \/\*/ { block = 0 }
		block { print substr($0, 3) }' /opt/doc/resctrl.rst
}

# run_example TITLE: type its commands, and print a transcript of our own.
run_example() {
	local command

	while read -r command; do
		echo "# $command"
		eval "$command"
	done < <(transcript "$1" | sed -n 's/^# //p')
	cd /
}

lock() {
	run_example "Example of Cache Pseudo-Locking" >/tmp/out
}

thrash() {
	taskset -c 2 touch-lines 65536 65536
}

locking() {
	lock
	cat /tmp/out
	grep -E '^crw------- +1 0 +0 +[0-9]+, +0 .* /dev/pseudo_lock/newlock$' /tmp/out
	diff <(transcript "Example of Cache Pseudo-Locking" | grep -v ^crw) <(grep -v ^crw /tmp/out)
	/opt/doc/resctrl-example
}

latency() {
	lock
	run_example "Example of latency debugging interface" >/tmp/out
	expect_eq "the samples" "$(awk '/Hits:|Dropped:/ { sum += $2 } END { print sum }' /tmp/out)" 8192
	grep '^level=1 samples=8192 ' $MEASURE
}

residency() {
	lock
	thrash
	run_example "Example of cache hits/misses debugging" >/tmp/out
	grep -E 'kworker/2.* \[002\] .* pseudo_lock_l2: hits=(409[6-9]|4100) miss=0$' /tmp/out
}

locking_again() {
	lock
	run_example "Example of locking a region again" >/tmp/out
	diff <(transcript "Example of locking a region again") /tmp/out
	thrash
	echo 2 >$MEASURE
	grep ' misses=0 ' $MEASURE
	set_online 1 3
}

# Not in the manual: real perf pins some counters, or all of them.
beside_perf_stat() {
	local before

	lock
	thrash
	before=$(ledger pmu.rdpmc.2.3)
	perf stat -a -e r4f2e:D,r412e:D sh -c "echo 2 >$MEASURE"
	grep -E '^level=2 hits=(409[6-9]|4100) misses=0 lines=4096 total_misses=0( |$)' $MEASURE
	expect_range "RDPMCs of the last counter" $(($(ledger pmu.rdpmc.2.3) - before)) 2 1000

	perf stat -a -e r4f2e:D,r412e:D,r02d1:D sh -c "echo 2 >$MEASURE" 2>/tmp/out || true
	grep 'Device or resource busy' /tmp/out
}

run_cases locking latency residency locking_again beside_perf_stat
