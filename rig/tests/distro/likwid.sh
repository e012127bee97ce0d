#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# likwid-perfctr on epyc.
# shellcheck source=../../guest/shell/lib.sh
. /opt/tests/lib.sh

insmod /lib/modules/amd-uncore.ko

# It programs the counters itself, through /dev/cpu/*/msr.
counts_each_ccx() {
	local counts ccx

	likwid-perfctr -c 0,2,4,6 -g L3_LOOKUP_STATE_MISS:CPMC0 -O -S 5s >/tmp/out
	read -ra counts < <(sed -n 's/^L3_LOOKUP_STATE_MISS,CPMC0,//p' /tmp/out | tr , ' ')
	for ccx in 0 1 2 3; do
		expect_near "CCX $ccx" "${counts[ccx]}" $((5 * $(ledger "l3.$ccx.0x104.rate"))) 1
	done
}

# It has left a value in each counter. The run can take seconds more, as the guest's
# time skips ahead while it waits for the disk.
perf_counts_afterwards() {
	local misses ns us

	perf stat -a -x, -o /tmp/stat -e amd_l3/event=4,umask=1/,duration_time sleep 5
	cat /tmp/stat
	read -r misses ns < <(tail -n 2 /tmp/stat | cut -d , -f 1 | xargs)
	us=$((ns / 1000))
	expect_near "the misses" "$misses" $((us * $(ledger 'l3.*.0x104.rate') / 1000000)) 1
}

run_cases counts_each_ccx perf_counts_afterwards
