#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf stat --for-each-resctrl and the metrics, against the ledger and the workload.
# shellcheck source=lib.sh
. /opt/tests/tad/lib.sh

ALLOCS=(-e tad/tad_alloc_any/)

make_groups() {
	mount_resctrl "${1:-}"
	mkdir $RESCTRL/{web,batch,idle}
}

# each NAMES ARGUMENT...: the output goes to /tmp/out.
each() {
	perf stat --for-each-resctrl "$@" 2>&1 | tee /tmp/out
}

# field GROUP EVENT N: of those rows of the -x ';' form
field() {
	awk -F ';' -v group="$1" -v event="$2" -v n="$3" \
		'$4 == group && index($3, event) { print $n }' /tmp/out
}

counts() {
	local group
	local -A before

	make_groups "$@"
	for group in / web batch; do
		before[$group]=$(group_sum $group $ALLOC_ANY)
	done
	each web,/,batch,idle -x ';' "${ALLOCS[@]}" touch-lines web:20000 batch:50000

	expect_eq "the rows" "$(cut -d ';' -f 4,6 /tmp/out | xargs)" \
		"web;100.00 /;100.00 batch;100.00 idle;100.00"
	for group in / web batch; do
		expect_eq "$group against the ledger" "$(field $group alloc 1)" \
			$(($(group_sum $group $ALLOC_ANY) - ${before[$group]}))
	done
	expect_near "web against its workload" "$(field web alloc 1)" 20000 5
	expect_near "batch against its workload" "$(field batch alloc 1)" 50000 5
	expect_eq "idle" "$(field idle alloc 1)" 0
}

# hit_rate METRIC EVENT LOW HIGH: of four passes, all but the first hit, since both jobs fit the
# cache. Timer ticks add some tag reads, and the CPU's own cache takes some away.
hit_rate() {
	local hits reads

	make_groups
	hits=$(group_sum web "$2") reads=$(group_sum web $TAG_RD)
	each web,idle -x ';' -M "$1" touch-lines -p 4 web:10000 batch:5000
	hits=$(($(group_sum web "$2") - hits)) reads=$(($(group_sum web $TAG_RD) - reads))

	expect_eq "the rate against the ledger" "$(field web tad 7 | xargs)" "$(percent $hits $reads)"
	expect_range "the rate against the workload" $((100 * hits / reads)) "$3" "$4"
	expect_eq "the rate of an idle group" "$(field idle tad 7 | xargs)" ""
}

allocations_a_second() {
	local count time

	make_groups
	each web,batch -x ';' -M tad_alloc_rate touch-lines web:20000 batch:50000
	count=$(field batch alloc 1) time=$(field batch duration 1)
	expect_near "the count" "$count" 50000 5
	expect_near "the rate" "$(field batch alloc 7 | cut -d . -f 1)" $((count * 1000000000 / time)) 1
}

# 400 million accesses a second, of which three quarters are reads, of 64 bytes each
ddr_bandwidth() {
	perf stat -x ';' -M ddr sleep 5 2>&1 | tee /tmp/out
	expect_near "MB/s read" "$(awk -F ';' '/ddr_read_b/ { print int($6) }' /tmp/out)" 19200 1
	expect_near "MB/s written" "$(awk -F ';' '/ddr_write_b/ { print int($6) }' /tmp/out)" 6400 1
}

twenty_groups() {
	local group jobs=()

	mount_resctrl "${1:-}"
	for group in g{01..20}; do
		mkdir $RESCTRL/"$group"
		jobs+=("$group:2000")
	done
	each '^g' -x ';' --no-scale "${ALLOCS[@]}" touch-lines "${jobs[@]}"
	expect_eq "the groups" "$(cut -d ';' -f 4 /tmp/out | xargs)" "$(echo g{01..20})"
	expect_eq "the rows that pass for whole" "$(grep -c ';100.00;' /tmp/out || true)" 0

	each '^g' --metric-only -M tad_hit_rate sleep 1
	expect_eq "the rows with a share" "$(grep -cE '^ g.* \([0-9]{1,2}\.[0-9]+%\)$' /tmp/out)" 20
}

odd_names() {
	mount_resctrl
	mkdir $RESCTRL/'a b' $RESCTRL/'c,"d"\e'

	each 'a b,c\,"d"\e' -x , "${ALLOCS[@]}" touch-lines 'c,"d"\e:5000'
	grep -E '^0,,tad/tad_alloc_any/,a b,[0-9]+,100.00,,$' /tmp/out
	grep -E '^5[0-9]{3},,tad/tad_alloc_any/,"c,""d""\\e",[0-9]+,100.00,,$' /tmp/out

	each '^[ac]' -x , --metric-only -M tad_hit_rate touch-lines -p 2 'c,"d"\e:5000'
	expect_eq "the heading" "$(head -n 1 /tmp/out)" 'resctrl,%  tad_hit_rate,pcnt-running,'
	grep -x 'a b,,100.00,' /tmp/out
	grep -xE '"c,""d""\\e",[45][0-9]\.[0-9],100.00,' /tmp/out

	each '^c' -j -I 100 --interval-count 1 "${ALLOCS[@]}"
	grep -F '"event" : "tad/tad_alloc_any/", "resctrl" : "c,\"d\"\\e", "event-runtime"' /tmp/out

	mkdir $RESCTRL/$'f\tg'
	each '^f' -j "${ALLOCS[@]}" true
	grep -F '"resctrl" : "f\u0009g"' /tmp/out
}

# The second metric of an event has a line of its own.
every_line_has_its_group() {
	make_groups
	each web,batch -x ';' -M tad_hit_rate,tad_hit_rate,tad_hit_rate true
	expect_eq "the CSV's rates" "$(awk -F ';' '/hit_rate/ { print $4 }' /tmp/out | xargs)" \
		"web web web batch batch batch"
	each web,batch -j -M tad_hit_rate,tad_hit_rate,tad_hit_rate true
	expect_eq "the JSON's rates" "$(grep -c '"resctrl" : "[a-z]*".*hit_rate' /tmp/out)" 6
}

# Run as a workload: web's traffic, and then that of a new group of the same name
replace_web() {
	touch-lines web:20000 batch:10000
	rmdir /sys/fs/resctrl/web
	mkdir /sys/fs/resctrl/web
	sleep 1
	touch-lines web:50000 batch:10000
}
export -f replace_web

removed() {
	make_groups "$@"
	each web,batch -x ';' "${ALLOCS[@]}" bash -c replace_web
	grep "^# resctrl group 'web' was removed and is no longer counted" /tmp/out
	expect_eq "the notices" "$(grep -c '^#' /tmp/out)" 1
	expect_near "web" "$(field web alloc 1)" 20000 5
	expect_range "its share" "$(field web alloc 6 | cut -d . -f 1)" 1 60
	expect_near "batch" "$(field batch alloc 1)" 20000 10
	expect_eq "its share" "$(field batch alloc 6)" 100.00
}

# shares FORM...: of each line that has a rate, when web is removed on the way
shares() {
	each web,batch "$@" -M tad_hit_rate,tad_hit_rate,tad_hit_rate bash -c replace_web >&2
	grep hit_rate /tmp/out | sed -E 's/.*(\(|;|"pcnt-running" : )[0-9]{1,2}\.[0-9]{2}(%\)|;|,).*/part/; t
		s/.*/whole/' | xargs
}

every_line_has_its_share() {
	local form

	make_groups
	for form in -a '-x;' -j; do
		expect_eq "the lines with $form" "$(shares "$form")" "part part part whole whole whole"
	done
}

# No event runs all the time, so perf has to ask of each group whether it is gone.
removed_among_many() {
	mount_resctrl
	mkdir $RESCTRL/g{01..20}
	each '^g' -x ';' "${ALLOCS[@]}" bash -c "sleep 1; rmdir $RESCTRL/g{01,07}; sleep 1"
	expect_eq "the removed groups" "$(grep '^#' /tmp/out | cut -d "'" -f 2 | xargs)" "g01 g07"
}

removed_in_intervals() {
	make_groups
	each web,batch -j -I 300 "${ALLOCS[@]}" bash -c replace_web
	grep '"web"' /tmp/out | tail -n 2 | grep -c '"<not counted>".*"removed" : true' | grep -x 2
	expect_eq "lines that are no JSON" "$(grep -vc '^{.*}$' /tmp/out || true)" 0
	expect_eq "batch's gaps" "$(grep -c 'not counted.*batch\|batch.*removed' /tmp/out || true)" 0
	expect_near "web's sum" "$(awk -F '"' '/"web"/ { sum += $6 } END { printf "%d", sum }' /tmp/out)" \
		20000 5
}

unmounted() {
	make_groups
	each / "${ALLOCS[@]}" bash -c "umount $RESCTRL; sleep 1"
	grep -E '[0-9] +tad/tad_alloc_any/ +/ +\([0-9]{1,2}\.[0-9]+%\)  \(removed, not scaled\)$' /tmp/out
}

removed_with_metric_only() {
	make_groups
	each web,batch -j -I 300 --per-socket --metric-only -M tad_hit_rate bash -c replace_web
	grep '"web"' /tmp/out | tail -n 1 | grep '"pcnt-running" : 0.00, "removed" : true}$'
	grep '"batch"' /tmp/out | tail -n 1 | grep '"pcnt-running" : 100.00}$'
}

removed_between_runs() {
	make_groups
	each web,batch -r 2 --post "rmdir $RESCTRL/web || true" "${ALLOCS[@]}" \
		bash -c 'touch-lines web:2000; touch-lines batch:5000'
	grep "The group 'web' is gone" /tmp/out
	grep -E '^ +2[0-9]{3} +tad/tad_alloc_any/ +web .*\(removed' /tmp/out
	grep -E '^ +5[0-9]{3} +tad/tad_alloc_any/ +batch' /tmp/out
}

# A pinned group has all the counters during the first of two runs.
one_run_not_counted() {
	local event=tad/tad_dat_rd/

	make_groups
	perf stat -a -e "{$event$(printf ",$event%.0s" {1..7})}:D" -o /dev/null \
		sh -c 'touch /tmp/hogging; while [ -e /tmp/hogging ]; do sleep 0.1; done' &
	wait_until test -e /tmp/hogging
	each web -x ';' -r 2 --post 'rm -f /tmp/hogging; sleep 1' "${ALLOCS[@]}" \
		bash -c 'touch-lines web:2000; sleep 1'
	expect_range "the share" "$(field web alloc 7 | cut -d . -f 1)" 40 60
}

summary_in_its_columns() {
	make_groups
	each web -x , -I 1000 --summary --metric-only -M tad_hit_rate touch-lines -p 2 web:5000
	expect_eq "the heading" "$(head -n 1 /tmp/out)" 'time,resctrl,%  tad_hit_rate,pcnt-running,'
	grep -xE 'summary,web,[45][0-9]\.[0-9],100.00,' /tmp/out
}

typed_id_in_json() {
	make_groups
	says '"counter-value" : "20[0-9][0-9][0-9]\..*"removed" : true' \
		perf stat -j -e "tad/tad_alloc_any,resctrl_id=$(<$RESCTRL/web/id)/" bash -c replace_web
}

# typed_id PERF [OPTION]
typed_id() {
	make_groups cdp
	PERF=$1 perf_stat "${@:2}" -e "tad/tad_alloc_any,resctrl_id=$(<$RESCTRL/web/id)/" \
		bash -c replace_web
	cat /tmp/stat
	expect_near "the count" "${counts[0]}" 20000 5
	expect_range "its share" "$(tail -n 1 /tmp/stat | cut -d ';' -f 5 | cut -d . -f 1)" 1 60
}

mistakes() {
	local id

	says 'resctrl is not mounted' perf stat "${ALLOCS[@]}" --for-each-resctrl web true
	make_groups
	says "No resctrl control group matches 'wbe'" perf stat -M tad --for-each-resctrl web,wbe true
	says 'task-clock cannot follow' perf stat -e task-clock --for-each-resctrl web true
	says 'ddr_ddr_.* cannot follow' perf stat -M ddr --for-each-resctrl web true
	says 'does not take this filter: resctrl_id' \
		perf stat -e tad/tad_dat_rd/ --for-each-resctrl web,batch true
	expect_eq "how often it says so" "$(grep -c 'does not take' /tmp/out)" 1
	says 'cannot be combined: .*resctrl_id' \
		perf stat -e tad/tad_alloc_any,partid=1/ --for-each-resctrl web true

	says 'counted only as a part of its control group' \
		perf stat -M tad --for-each-resctrl web/mon_groups/one true
	says 'cannot be .* perf stat record' perf stat record "${ALLOCS[@]}" --for-each-resctrl web true
	says 'The leader of its group was refused' \
		perf stat -e '{tad/tad_dat_rd,partid=1/,tad/tad_alloc_any/}' true

	chmod 700 $RESCTRL/batch
	says "Cannot read the id of the resctrl group 'batch': Permission denied" \
		su nobody -c "perf stat -M tad --for-each-resctrl '.*' true"

	id=$(<$RESCTRL/web/id)
	rmdir $RESCTRL/web
	says 'No resctrl control group has that id' perf stat -e "tad/tad_hit_any,resctrl_id=$id/" true
}

listed() {
	local term metric

	perf list --details | tr -s ' \n' ' ' >/tmp/out
	grep -o 'tad_alloc_any \[Allocations[^]]*resctrl_id or partid[^]]*\]' /tmp/out
	for term in partid=0..0x1ff partid_en resctrl_id=0..0xffffffffffffffff; do
		sed 's/, /,/g' /tmp/out | grep -o " tad/[^ ]*${term}[^ ]*/modifier "
	done
	grep -o 'ddr_ddr_reads \[[^]]*\]' /tmp/out
	for metric in tad_{hit,ltg_hit,alloc}_rate ddr_{read,write}_bandwidth; do
		grep -o "$metric \[[^]]*\]" /tmp/out
	done
}

# A typo in the JSON would count another event under the right name.
descriptions_have_the_drivers_codes() {
	local file event

	perf list --details | tr -s ' \n' ' ' >/tmp/out
	for file in "$PMU"/events/* "$PMUS"/mrvl_ddr*/events/*; do
		event=$(printf 'event=%#x' "$(cut -d = -f 2 "$file")")
		[ "${file##*/}" = tad_none ] ||
			grep -qE " ${file##*/} \[[^]]*\] [a-z_]*/($event|event=$((${event#*=})))/" /tmp/out ||
			fail "${file##*/} is not described as $event"
	done
}

perf_test() { perf_test_passes for-each-resctrl; }

hit_rate_of_either_tag() { hit_rate tad_hit_rate $HIT_ANY 65 80; }
hit_rate_of_the_ltg() { hit_rate tad_ltg_hit_rate $HIT_LTG 30 42; }

run_cases
