#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf stat with BPF counters on epyc, at a rate that wraps a counter in minutes.
# shellcheck source=../../guest/shell/lib.sh
. /opt/tests/lib.sh

insmod /lib/modules/amd-uncore.ko
mount -t bpf bpf /sys/fs/bpf

MISSES=amd_l3/event=4,umask=1,name=misses/

# counts SECONDS ARGUMENT...: perf stat must find the ledger's misses of that time.
counts() {
	local count share

	/opt/perf-bpf/perf stat -a -x, -o /tmp/stat "${@:2}"
	cat /tmp/stat
	IFS=, read -r count _ _ _ share _ < <(grep misses /tmp/stat)
	expect_near "the misses" "$count" $(($1 * $(ledger 'l3.*.0x104.rate'))) 1
	expect_range "the share" "${share%.*}" 99 100
}

an_hour() {
	counts 3600 --bpf-counters -e $MISSES sleep 3600
}

owner_offline() {
	counts 200 --bpf-counters -e $MISSES \
		bash -c 'sleep 100; set_online 0 2; sleep 1; set_online 1 2; sleep 99'
}

# BPF still has the other event, for which it pins a map.
by_modifier() {
	counts 20 --bpf-attr-map /sys/fs/bpf/modifier -e ${MISSES}b,cpu-clock:b sleep 20
	test -e /sys/fs/bpf/modifier
}

run_cases an_hour owner_offline by_modifier
