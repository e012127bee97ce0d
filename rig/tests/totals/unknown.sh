#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The share of an uncore total on two sockets, of which the drivers know only a part.
# shellcheck source=../../guest/shell/lib.sh
. /opt/tests/lib.sh

AMD=l3_lookup_state.l3_miss,amd_df/event=0x1f/,umc_cas_cmd.all,amd_umc_0/event=0xa/
INTEL=uncore_iio_1/event=1/,uncore_iio/event=1/
ENERGY=power/energy-pkg/

# expect_shares EVENTS SHARE...
expect_shares() {
	perf stat -a -x, -o /tmp/stat -e "$1" sleep 1
	cat /tmp/stat
	expect_eq "the shares" "$(sed '/^#/d; /^$/d' /tmp/stat | cut -d , -f 5 | cut -d . -f 1 | xargs)" "${*:2}"
}

# Two of epyc's eight cores have booted.
one_ccx() {
	expect_shares $AMD,$ENERGY 25 50 50 100 50
}

one_socket() {
	expect_shares $AMD,$ENERGY 50 50 50 100 50
}

two_cores() {
	expect_eq "the unknown cores" "$(<$PMUS/power_core/unknown_domains)" 6
}

# Each CCX needs just one.
all_arrive() {
	set_online 1 3 4 7
	expect_shares $AMD,$ENERGY 100 100 100 100 100
}

# The second socket is parked, and so it is not unknown as well.
socket_leaves() {
	set_online 0 {4..7}
	expect_eq "the unknown domains" "$(cat $PMUS/{amd_l3,amd_df,amd_umc_0,power}/unknown_domains | xargs)" "0 0 0 0"
}

loaded_late() {
	set_online 0 {4..7}
	insmod /lib/modules/amd-uncore.ko
	expect_shares $AMD 50 50 50 100
	set_online 1 {4..7}
	expect_shares $AMD 100 100 100 100
}

# The kernel cannot tell how many CPUs it lacks.
no_list() {
	expect_shares $AMD,$ENERGY 0 0 0 100 0
}

one_intel_socket() {
	expect_shares $INTEL,$ENERGY 50 50 50
}

iostat_says_why() {
	perf iostat -- sleep 1 2>&1 | tee /tmp/stat
	grep -q '^A die has had no CPU online' /tmp/stat
	expect_eq "the other causes given" "$(grep -c 'newer kernel' /tmp/stat)" 0
}

# That is a stack of skylake's second socket.
iostat_refuses_its_port() {
	{ perf iostat 0000:85 -- sleep 1 2>&1 || true; } | tee /tmp/stat
	grep -q '^Cannot count 0000:85: .* die that has had no CPU online' /tmp/stat
}

no_intel_list() {
	expect_shares $INTEL,$ENERGY 0 0 0
}

# Each CPU is a NUMA node, as far from its socket's other one as from the other socket.
offline_cluster() {
	set_online 0 3
	expect_shares $INTEL 100 100
}

# The rest are for drivers that do not say what they lack. epyc has one NUMA node.
offline_cores() {
	set_online 0 3 7
	expect_shares amd_df/event=0x1f/,umc_cas_cmd.all,$ENERGY 100 100 100
	set_online 1 3 7
}

offline_ccx() {
	set_online 0 6 7
	expect_shares $AMD,$ENERGY 75 100 100 100 100
}

offline_socket() {
	set_online 0 {4..7}
	expect_shares l3_lookup_state.l3_miss,amd_df/event=0x1f/,amd_umc_0/event=0xa/,$ENERGY 50 50 100 50
	# These PMUs are still there, and their share is by time.
	perf stat -a -x, -e umc_cas_cmd.all sleep 1 2>&1 | tee /tmp/stat
	grep -Eq ',(49|50)\.00,' /tmp/stat
}

half_of_each_socket() {
	set_online 0 1 3
	expect_shares $INTEL,$ENERGY 100 100 100
}

run_cases one_ccx two_cores all_arrive socket_leaves
