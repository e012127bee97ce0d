#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf stat with BPF counters on epyc, at a rate that wraps a counter in minutes.
# shellcheck source=../../guest/shell/lib.sh
. /opt/tests/lib.sh

insmod /lib/modules/amd-uncore.ko
mount -t bpf bpf /sys/fs/bpf

MISSES=amd_l3/event=4,umask=1,name=misses/

# counts ARGUMENT...: perf stat must find the ledger's misses. The run can take seconds more
# than its sleeps, as the guest's time skips ahead while it waits for the disk.
counts() {
	local count share ms per_ms

	/opt/perf-bpf/perf stat -a -x, -o /tmp/stat -e duration_time "$@"
	cat /tmp/stat
	IFS=, read -r count _ _ _ share _ < <(grep misses /tmp/stat)
	ms=$(($(grep duration_time /tmp/stat | cut -d , -f 1) / 1000000))
	per_ms=$(($(ledger 'l3.*.0x104.rate') / 1000))
	expect_near "the misses" "$count" $((per_ms * ms)) 1
	expect_range "the share" "${share%.*}" 99 100
}

an_hour() {
	counts --bpf-counters -e $MISSES sleep 3600
}

owner_offline() {
	counts --bpf-counters -e $MISSES \
		bash -c 'sleep 100; set_online 0 2; sleep 1; set_online 1 2; sleep 99'
}

# BPF still has the other event, for which it pins a map.
by_modifier() {
	counts --bpf-attr-map /sys/fs/bpf/modifier -e ${MISSES}b,cpu-clock:b sleep 20
	test -e /sys/fs/bpf/modifier
}

# The program to profile is one of another perf's.
of_a_program() {
	local id

	/opt/perf-bpf/perf stat -a --bpf-attr-map /sys/fs/bpf/program -e cpu-clock:b sleep 1000 &
	wait_until grep -qrs '^link_type:.raw_tracepoint' /proc/$!/fdinfo
	id=$(grep -rh -A 3 '^link_type:.raw_tracepoint' /proc/$!/fdinfo | awk '/prog_id/ { print $2 }')

	says '[0-9] msec cpu-clock' /opt/perf-bpf/perf stat -b "$id" -e cpu-clock --timeout 1000
	says 'misses cannot be counted for a BPF program' \
		/opt/perf-bpf/perf stat -b "$id" -e $MISSES --timeout 1000
	kill $!
}

run_cases an_hour owner_offline by_modifier of_a_program
