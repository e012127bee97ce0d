#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The DDR PMU's poll_period_sec, and its module.
# shellcheck source=lib.sh
. /opt/tests/poll/lib.sh

MODULE=marvell_cn10k_ddr_pmu
PERIOD=/sys/module/$MODULE/parameters/poll_period_sec

load() {
	[ ! -d /sys/module/$MODULE ] || rmmod $MODULE
	dmesg -c >/dev/null
	insmod /lib/modules/$MODULE.ko "$@"
}

polls_in() {
	echo $(($(moved ddr.reads perf stat -e $DDR/ddr_ddr_reads/ sleep "$1") -
		$(moved ddr.reads perf stat -e $DDR/ddr_ddr_reads/ true)))
}

default_period() {
	local polls

	load
	polls=$(polls_in 3650)
	result "$polls polls in an hour"
	expect_range "the polls" "$polls" 34 36
}

period_kept() {
	load poll_period_sec=5
	expect_range "the polls in a minute" "$(polls_in 61)" 11 12
	echo 1 >$PERIOD
	expect_range "the polls in a minute" "$(polls_in 60)" 56 60
}

period_zero() {
	load
	if echo 0 >$PERIOD; then
		result "it is accepted"
		return 1
	fi
	logged 'poll_period_sec must be from 1 to 10800, not 0$'
	expect_eq poll_period_sec "$(<$PERIOD)" 100
	result "EINVAL, and a warning"
}

period_days() {
	load poll_period_sec=1000000
	logged 'poll_period_sec must be from 1 to 10800, not 1000000$'
	expect_eq poll_period_sec "$(<$PERIOD)" 10800
}

reload() {
	local kind

	for kind in ddr ddr-free; do
		load
		counts "hour $kind"
	done
}

before_the_tad() {
	load
	insmod /lib/modules/marvell_cn10k_tad_pmu.ko
	result "the PMUs are $(cd $PMUS && shopt -s nullglob && echo mrvl_* ta[d])"
	[ -d $PMUS/tad ]
	[ ! -d $PMUS/mrvl_ddr_pmu_87e280000000 ]
}

run_cases default_period period_kept period_zero period_days reload before_the_tad
