#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --for-each-resctrl and filter terms, on a made-up PMU

set -e

top=$(mktemp -d /tmp/__perf_test.resctrl.XXXXXX)
trap 'rm -rf "$top"' EXIT
pmus=$top/sys/bus/event_source/devices
resctrl=$top/resctrl
err=0

# Whatever its terms, it counts cpu-clock.
add_pmu() {
	local pmu=$pmus/$1

	mkdir -p "$pmu/format" "$pmu/events"
	echo 1 >"$pmu/type"
	echo 0 >"$pmu/cpumask"
	echo config1:0-8 >"$pmu/format/partid"
	echo config1:9 >"$pmu/format/partid_en"
	echo config1:16-23 >"$pmu/format/event"
	echo event=0 >"$pmu/events/all"
	echo event=0,partid=0 >"$pmu/events/preset"
}

# AMD's, with a hexadecimal digit for each field
add_l3() {
	local format=$pmus/amd_l3/format field

	add_pmu amd_l3
	for field in coreid:0-3 sliceid:4-7 enallcores:8 enallslices:12 threadmask:16-17; do
		echo "config:${field#*:}" >"$format/${field%:*}"
	done
	echo enallcores=1,enallslices=1,sliceid=3,threadmask=3 >"$pmus/amd_l3/events/latency"
}

add_group() {
	mkdir -p "$resctrl/$1"
	echo "$2" >"$resctrl/$1/id"
}

stat() {
	SYSFS_PATH=$top/sys RESCTRL_PATH=$resctrl perf stat "$@" true 2>&1 || true
}

# config WORD ARGUMENT...: that word of each event that perf tries to open, if it is not 0
config() {
	stat -vv "${@:2}" | sed -n "s/.*[ {]$1 }\? *\(0x.*\)/\1/p" | uniq | xargs
}

ids() {
	config config2 -e slc/all/ --for-each-resctrl "$1"
}

# expect WHAT ACTUAL PATTERN
expect() {
	if [[ $2 =~ $3 ]]; then
		echo "$1 [Success] ${2//$'\n'/ }"
	else
		echo "$1 [Failed] ${2//$'\n'/ }"
		echo "  expected: $3"
		err=1
	fi
}

add_pmu slc
add_pmu blind
echo config2:0-63 >"$pmus/slc/format/resctrl_id"
mkdir -p "$top/sys/devices/system" "$resctrl/info"
ln -s /sys/devices/system/cpu "$top/sys/devices/system/"

expect "A filter of 0" "$(config config1 -e slc/event=1,partid=0/)" '^0x10200$'
expect "A filter of 0 on an alias" "$(config config1 -e slc/all,partid=0/)" '^0x200$'
expect "Another filter" "$(config config1 -e blind/partid=3,all/)" '^0x203$'
expect "No filter" "$(config config1 -e slc/event=1/)" '^0x10000$'
expect "Typed enable bit" "$(config config1 -e slc/event=1,partid=0,partid_en=0/)" '^0x10000$'
expect "An alias's filter" "$(config config1 -e slc/preset,event=1/)" '^0x10000$'
expect "An id of 0" "$(stat -e slc/all,resctrl_id=0/)" 'no resctrl group has the id 0'
for term in partid resctrl_id; do
	expect "Two values of $term" "$(stat -e slc/all,$term=1,$term=2/)" 'takes only one value'
done
expect "A negative filter" "$(config config1 -e slc/all,partid=-2/)" '^$'
for value in =-0x2 '=- 2' '=~0' '=!1' '>=1' $'=\xe2\x88\x921'; do
	expect "partid$value" "$(stat -e "slc/all,partid$value/")" 'cannot have a sign'
done

add_l3
expect "Core 0" "$(config config -e amd_l3/all,coreid=0/)" '^0x31000$'
expect "A slice" "$(config config -e amd_l3/all,sliceid=2/)" '^0x30120$'
expect "A core of an alias" "$(config config -e amd_l3/latency,coreid=1/)" '^0x31031$'
expect "Only the alias" "$(config config -e amd_l3/latency/)" '^0x31130$'
expect "A typed mask" "$(config config -e amd_l3/all,coreid=1,threadmask=1/)" '^0x10001$'
expect "Its slice" "$(stat -e amd_l3/all,coreid=1,threadmask=1/)" '^An amd_l3 .* only sliceid=0'
expect "Its core" "$(stat -e amd_l3/all,sliceid=0,threadmask=1/)" '^An amd_l3 .* only coreid=0'
expect "Both named" "$(stat -e amd_l3/coreid=0,enallslices=1,threadmask=1/ | grep -c ^An)" '^0$'
expect "A mask of an alias" "$(config config -e amd_l3/latency,threadmask=1/)" '^0x11130$'
for term in sliceid=4 enallslices=0; do
	expect "Latency with $term" "$(stat -e amd_l3/latency,$term/)" 'is for all slices'
done
expect "Not all slices" "$(config config -e amd_l3/all,enallslices=0/)" '^0x30100$'
expect "A raw core" "$(config config -e amd_l3/config=2,sliceid=1/)" '^0x30012$'
expect "Two cores" "$(stat -e amd_l3/all,coreid=1,coreid=2/)" 'takes only one value'
expect "Typed all cores" "$(config config -e amd_l3/all,coreid=1,enallcores=1/)" '^0x31101$'

expect "No ids" "$(stat -e slc/all/ --for-each-resctrl /)" 'There is no .*/id'

add_group . 1
add_group web 2
add_group web2 3
add_group batch 9223372036854775809
add_group 'a, "b"\c' 5
add_group 'c++' 6

expect "Names" "$(ids web,/,batch,web)" '^0x2 0x1 0x8000000000000001$'
expect "Paths and spaces" "$(ids "web/, /web2 ,$resctrl/c++,$resctrl")" '^0x2 0x3 0x6 0x1$'
expect "Empty items" "$(ids ',web,, ,')" '^0x2$'
expect "Patterns" "$(ids '^web,^(/|batch)$')" '^0x2 0x3 0x1 0x8000000000000001$'
expect "A name that looks like a pattern" "$(ids 'c++')" '^0x6$'
expect "A comma in a name" "$(ids 'a\, "b"\c,web')" '^0x5 0x2$'

for name in we WEB info '^x'; do
	expect "Unknown group $name" "$(stat -e slc/all/ --for-each-resctrl "web,$name")" \
		'No resctrl control group matches.*  web2'
done
expect "No name" "$(stat -e slc/all/ --for-each-resctrl '')" 'No resctrl control group matches'
expect "Bad pattern" "$(stat -e slc/all/ --for-each-resctrl '(')" 'nor a regular expression'
expect "Another PMU" "$(stat -e slc/all/,blind/all/ --for-each-resctrl web)" \
	'blind/all/ cannot follow a resctrl group'
for term in resctrl_id=3 config2=0; do
	expect "Its own $term" "$(stat -e slc/all,$term/ --for-each-resctrl web)" \
		'sets resctrl_id itself'
done
expect "No events" "$(stat --for-each-resctrl web)" 'give -e or -M'
expect "A process" "$(stat -e slc/all/ --for-each-resctrl web -p $$)" 'cannot be used with --pid'

if ! perf stat -a -e cpu-clock true >/dev/null 2>&1; then
	echo "Not checking the output: no permission to count on a CPU"
	exit $err
fi

odd() {
	stat -e slc/all/ --for-each-resctrl '^a' "$@"
}

expect "Rows" "$(stat -e slc/all/ --for-each-resctrl web,/ | tr -s ' \n' ' ')" \
	'system wide.*[0-9] slc/all/ web [0-9,.]+ slc/all/ / '
expect "CSV" "$(odd -x,)" '^[0-9]+,,slc/all/,"a, ""b""\\c",[0-9]+,100.00,,$'
expect "JSON" "$(odd -j)" '"event" : "slc/all/", "resctrl" : "a, \\"b\\"\\\\c", "event-runtime"'

# What a table of groups relies on, with real events
real() {
	perf stat -x, "$@" 2>&1 || true
}

expect "Default events" "$(real true | grep -oE "task-clock|Failure.*" | head -n 1)" '^task-clock$'
expect "A summary of metrics" \
	"$(real -a -I 100 --interval-count 1 --summary --metric-only -M CPUs_utilized |
	   tail -n 1)" '^ *summary,[0-9.]+,$'
expect "The cgroup's column" \
	"$(real -a -e cpu-clock -G , --metric-only -M CPUs_utilized true | head -n 1)" \
	'^cgroup,[^,]*CPUs_utilized,$'

# Only the first run visits a CPU where the event cannot count.
if taskset -c 0 taskset -c 1 true 2>/dev/null; then
	visit="[ -e $top/ran ] || { : >$top/ran; exec taskset -c 1 taskset -c 0 true; }"
	expect "The share of all runs" \
		"$(taskset -c 0 perf stat -x, -r 2 -e task-clock/cpu=0/ sh -c "$visit" 2>&1 |
		   cut -d, -f6)" '^[0-9]{1,2}\.[0-9]+$'
fi

exit $err
