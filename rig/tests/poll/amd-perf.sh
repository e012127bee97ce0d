#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf's names and metrics for Zen, and the recipes of the manual, as printed.
# shellcheck source=lib.sh
. /opt/tests/poll/lib.sh

MANUAL=/opt/doc/amd-uncore-pmu.rst

# field N PATTERN: the whole part of that field, in the lines of /tmp/stat that match
field() {
	grep -e "$2" /tmp/stat | cut -d ';' -f "$1" | cut -d . -f 1
}

# named EVENT SOURCES
named() {
	local occurred

	occurred=$(moved "$2.enabled" perf stat -a -x ';' -o /tmp/stat -e "$1" sleep 10)
	expect_range "$2" "$occurred" 1 $((1 << 50))
	expect_eq "$1" "$(field 1 "$1")" "$occurred"
}

names() {
	named l3_lookup_state.l3_miss 'l3.*.0x104'
	named l3_lookup_state.l3_hit 'l3.*.0xfe04'
	named local_processor_read_data_beats_cs11 'df.*.0x20700fedf'
	named remote_processor_write_data_beats_cs0 'df.*.0xb00ff1f'
	named umc_cas_cmd.wr 'umc.*.0x20a'
}

# part_of_l3 TERMS N: they select one of N equal parts of each L3.
part_of_l3() {
	: "${all_misses:=$(moved 'l3.*.0x104.enabled' perf stat -a -e l3_lookup_state.l3_miss sleep 10)}"
	perf stat -a -x ';' -o /tmp/stat -e "amd_l3/$1/" sleep 10
	result "$(((200 * $(field 1 amd_l3) / all_misses + 1) / 2))% of the misses"
	expect_near "the misses" "$(field 1 amd_l3)" $((all_misses / $2)) 1
}

core_0() {
	part_of_l3 l3_lookup_state.l3_miss,coreid=0 2
}

# perf adds nothing to a raw config, as another tool would not.
raw_core_1() {
	part_of_l3 config=$((0x104 | 1 << 42)) 2
}

slices() {
	part_of_l3 event=4,umask=1,sliceid=0 8
	part_of_l3 event=4,umask=1,coreid=1,sliceid=5 16
	part_of_l3 config=$((0x104 | 2 << 48)) 8
	part_of_l3 config=$((0x104 | 2 << 48 | 1 << 46)) 1
}

# The board's cores have only thread 0.
threads() {
	part_of_l3 event=4,umask=1,threadmask=1,enallcores=1,enallslices=1 1
	part_of_l3 event=4,umask=1,coreid=1,threadmask=3 16
	says "counts only sliceid=0" perf stat -a -e amd_l3/event=4,umask=1,coreid=1,threadmask=3/ true
	part_of_l3 event=4,umask=1,enallcores=0 2
}

# Zen 2 and Zen 3
older_names() {
	named l3_lookup_state.all_l3_req_typs 'l3.*.0xff04'
	named l3_comb_clstr_state.request_miss 'l3.*.0x106'
	named dram_channel_data_controller_1 'df.*.0x3847'
	named dram_channel_data_controller_4 'df.*.0x100003807'
}

older_counters() {
	local event=dram_channel_data_controller_0

	expect_eq "the PMUs" "$(cd $PMUS && echo amd_*)" "amd_df amd_l3"
	says '^[0-9]*,,dram.*,100.00' perf stat -a -x, -e "{$event,$event,$event,$event}" true
	says '<not' perf stat -a -x, -e "{$event,$event,$event,$event,$event}" true
}

# umcs PER_SOCKET: all are there, and each counts its own clock.
umcs() {
	local umc all=("$PMUS"/amd_umc_*) events=()

	expect_eq "the number of UMC PMUs" ${#all[@]} $((2 * $1))
	for umc in "${!all[@]}"; do
		events+=(-e "amd_umc_$umc/event=0/")
	done
	perf stat -a -x ';' -o /tmp/stat "${events[@]}" sleep 1
	result "\`$(field 1 'amd_umc_0/')\`"
	for umc in "${!all[@]}"; do
		expect_range "amd_umc_$umc" "$(field 1 "amd_umc_$umc/")" 1 $((1 << 50))
		expect_eq "amd_umc_$umc" "$(field 1 "amd_umc_$umc/")" "$(ledger "umc.$umc.0x0.enabled")"
	done
	result "all ${#all[@]} UMCs count"
}

# recipe PATTERN: run the block of the manual that has it.
recipe() {
	awk -v RS= -v pattern="$1" '/^  / && index($0, pattern)' $MANUAL >/tmp/recipe
	[ -s /tmp/recipe ] || fail "the manual has no recipe with '$1'"
	bash -e /tmp/recipe >/tmp/stat 2>&1
	cat /tmp/stat
}

manual_sockets() {
	recipe physical_package_id
	expect_eq "socket 0's UMCs" "$(grep -cE '^amd_umc_([0-9]|1[01]) .* 0$' /tmp/stat)" 12
	expect_eq "socket 1's UMCs" "$(grep -cE '^amd_umc_(1[2-9]|2[0-3]) .* 1$' /tmp/stat)" 12
}

# Each CAS command moves 64 bytes.
manual_bandwidth() {
	local socket=0 units rate figure

	recipe umc_mem_bandwidth
	for units in '([0-9]|1[01])' '(1[2-9]|2[0-3])'; do
		rate=$(($(ledger | grep -E "^umc\.$units\.0xa\.rate" | cut -d ' ' -f 2 | tr '\n' +)0))
		figure=$(sed -nE "s/^S$socket .* ([0-9]+)\.[0-9]+ MB\/s +umc_mem_bandwidth.*/\1/p" /tmp/stat)
		expect_near "socket $socket's MB/s" "$figure" $((rate * 64 / 1000000)) 1
		socket=$((socket + 1))
	done
}

# Twelve events of one group, and 64 bytes to a beat
fabric_metric() {
	local beats

	beats=$(moved 'df.*.enabled' perf stat -a -x ';' -o /tmp/stat \
		-M dram_read_data_for_local_processor sleep 10)
	expect_near MiB "$(field 6 dram_read_data_for_local_processor)" $((beats >> 14)) 1
}

run_cases 'umcs 12' names core_0 raw_core_1 slices threads manual_sockets manual_bandwidth \
	fabric_metric
