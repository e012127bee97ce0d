#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The recipes of the driver's manual, run as printed.
# shellcheck source=lib.sh
. /opt/tests/tad/lib.sh

awk '/^\.\. code-block:: sh/ { recipe = "/tmp/recipe" ++n; next }
     /^[^ ]/ { recipe = "" }
     recipe { print >recipe }' /opt/doc/mrvl-cn10k-tad-pmu.rst

every_recipe_is_tested() {
	expect_eq "the recipes" "$(echo /tmp/recipe*)" "$(echo /tmp/recipe{1..4})"
}

# Two equal loads of 3 MiB. web has one way, which is 1.5 MiB; batch has 14.
start_load() {
	local schema

	mount_resctrl "${1:-}"
	mkdir $RESCTRL/{web,batch,empty}
	for schema in $(tr -d ' ' <$RESCTRL/schemata | cut -d = -f 1); do
		echo "$schema=0001" >$RESCTRL/web/schemata
		echo "$schema=fffc" >$RESCTRL/batch/schemata
	done
	touch-lines -p 1000000 web:49152 batch:49152 &
	load=$!
	wait_until has_tasks web
	wait_until has_tasks batch
	kill -STOP "$load"
}

# Everything else is much quicker while the load stands still.
under_load() {
	kill -CONT "$load"
	"$@"
	kill -STOP "$load"
}

hit_rates() {
	local group
	local -A hits reads

	start_load "$@"
	for group in web batch; do
		hits[$group]=$(group_sum $group $HIT_ANY)
		reads[$group]=$(group_sum $group $TAG_RD)
	done
	under_load sh /tmp/recipe1 2>&1 | tee /tmp/out

	for group in web batch; do
		expect_eq "the rate of $group against the ledger" "$(printed_rate $group)" \
			"$(percent $(($(group_sum $group $HIT_ANY) - ${hits[$group]})) \
				$(($(group_sum $group $TAG_RD) - ${reads[$group]})))"
	done
	expect_range "web's rate" "$(printed_rate web | cut -d . -f 1)" 0 50
	expect_range "batch's rate" "$(printed_rate batch | cut -d . -f 1)" 80 100
}

printed_rate() {
	awk -v group="$1" '$3 == group && $4 == "#" { print $5 }' /tmp/out
}

who_allocates() {
	start_load "$@"
	under_load sh /tmp/recipe2 2>&1 | tee /tmp/out
	# The load can hold perf up between two groups, and a rate is then marked.
	awk '$2 ~ /^[0-9.]+$/ { print $1, $2 }' /tmp/out >/tmp/rows

	expect_eq "the rows" "$(awk '{ print $1 }' /tmp/rows | xargs)" "/ batch empty web"
	expect_eq "the busiest" "$(sort -nr -k 2 /tmp/rows | awk 'NR == 1 { print $1 }')" web
	grep -Fx 'empty 0.0' /tmp/rows
}

# allocations RECIPE GROUP [OPTIONS]
allocations() {
	local before

	start_load "${@:3}"
	before=$(group_sum "$2" $ALLOC_ANY)
	under_load sh "/tmp/recipe$1" 2>&1 | tee /tmp/out
	expect_exact "$(awk '/tad_alloc_any/ { print $1 }' /tmp/out)" \
		$(($(group_sum "$2" $ALLOC_ANY) - before))
}

with_stock_perf() {
	PATH=/opt/perf-stock/bin:$PATH "$@"
}

run_cases every_recipe_is_tested hit_rates 'hit_rates cdp' who_allocates 'who_allocates cdp' \
	'allocations 3 web' 'with_stock_perf allocations 3 web cdp' 'allocations 4 /'
