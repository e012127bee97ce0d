#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's perf on epyc.
# shellcheck source=../../guest/shell/lib.sh
. /opt/tests/lib.sh

insmod /lib/modules/amd-uncore.ko

MISSES=l3_lookup_state.l3_miss

# field LINE N: its whole part
field() {
	grep -v '^#\|^$' /tmp/stat | sed -n "$1p" | cut -d , -f "$2" | cut -d . -f 1
}

is_debians() {
	perf version | grep ' 6\.12\.'
}

bandwidth() {
	perf stat -a -x, -o /tmp/stat -M umc_mem_bandwidth sleep 10
	expect_near "the MB/s" "$(field 1 6)" $(($(ledger 'umc.*.0xa.rate') * 64 / 1000000)) 1
}

absence_is_marked() {
	perf stat -a -x, -o /tmp/stat -I 10000 -e amd_l3/event=4,umask=1,name=misses/ \
		bash -c 'sleep 12; set_online 0 2 3; sleep 4; set_online 1 2 3; sleep 15'
	expect_range "the share meanwhile" "$(field 2 6)" 85 92
	expect_eq "the share afterwards" "$(field 3 6)" 100
	expect_near "the misses afterwards" "$(field 3 2)" $((10 * $(ledger 'l3.*.0x104.rate'))) 1
}

sampling_is_refused() {
	says "doesn't support sampling" timeout -s KILL 60 perf record -a -o /dev/null -e $MISSES true
}

run_cases is_debians bandwidth absence_is_marked sampling_is_refused
