#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A device-tree boot has the PMU and its terms, but no resctrl.
# shellcheck source=lib.sh
. /opt/tests/tad/lib.sh

has_no_resctrl() {
	test -d /sys/firmware/devicetree/base
	expect_eq "resctrl in /proc/filesystems" "$(grep -c resctrl /proc/filesystems || true)" 0
}

# all_traffic_has_partid_0 TERM
all_traffic_has_partid_0() {
	ledger_mark "$(entry $ALLOC_ANY 0)"
	perf_stat -e "tad/tad_alloc_any,$1/" -e tad/tad_tag_rd,partid=1/ touch-lines 100000
	ledger_since
	expect_eq "PARTID 0 against the ledger" "${counts[0]}" "${moved[0]}"
	expect_range "PARTID 0 against the workload" "${counts[0]}" 100000 1000000
	expect_eq "PARTID 1" "${counts[1]}" 0
}

no_id_is_valid() {
	says 'No resctrl control group has that id' perf stat -e tad/tad_hit_any,resctrl_id=1/ true
}

run_cases has_no_resctrl no_id_is_valid 'counts_everything tad/tad_alloc_any/' \
	'all_traffic_has_partid_0 '{partid_en=1,partid=0}
