#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Intel's pqos, through resctrl, beside a pseudo-locked region. It needs goldmont.
# shellcheck source=../../guest/shell/lib.sh
. /opt/tests/lib.sh

MEASURE=/sys/kernel/debug/resctrl/hot/pseudo_lock_measure

taskset -p 3 $$ >/dev/null

lock() {
	mount_resctrl
	echo L2:1=fc >$RESCTRL/schemata
	mkdir $RESCTRL/hot
	echo pseudo-locksetup >$RESCTRL/hot/mode
	echo L2:1=03 >$RESCTRL/hot/schemata
}

expect_locked() {
	taskset -c 2 touch-lines 65536
	echo 2 >$MEASURE
	grep ' misses=0 .* state=locked ' $MEASURE
}

# It makes a group for each CLOSID, that which the region has given back too.
uses_the_other_ways() {
	lock
	pqos -I -e l2:1=0x0c -a llc:1=2
	expect_eq "its group's ways" "$(<$RESCTRL/COS1/schemata)" "L2:0=c;1=c"
	expect_eq "its group's CPUs" "$(<$RESCTRL/COS1/cpus_list)" 2
	expect_locked
}

cannot_take_the_locked_ways() {
	lock
	says 'COS1 - FAILED' pqos -I -e l2@1:1=0x03
	says 'reset failed' pqos -I -R
	expect_locked
}

run_cases uses_the_other_ways cannot_take_the_locked_ways
