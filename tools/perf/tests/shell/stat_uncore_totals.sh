#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat's uncore totals, on made-up PMUs

set -e

if ! perf stat -C 0-3 -e cpu-clock -x, true 2>&1 | grep -q '^[0-9]' ||
   [[ ! $(</sys/devices/system/cpu/online) =~ ^0-([3-9]|[0-9][0-9]) ]]; then
	echo "Skipping: this needs CPUs 0 to 3, and permission to count on them"
	exit 2
fi

sysfs=$(mktemp -d /tmp/__perf_test.totals.XXXXXX)
trap 'rm -rf "$sysfs"' EXIT
pmus=$sysfs/bus/event_source/devices
cpus=$sysfs/devices/system/cpu
err=0

# add_pmu NAME CPUMASK [CONFIG]: "ticks" is cpu-clock, or else CONFIG, and "none" the dummy event.
add_pmu() {
	local pmu=$pmus/$1

	mkdir -p "$pmu/format" "$pmu/events"
	echo 1 >"$pmu/type"
	echo "$2" >"$pmu/cpumask"
	echo config:0-15 >"$pmu/format/event"
	echo "event=${3:-0}" >"$pmu/events/ticks"
	echo 1 >"$pmu/events/ticks.per-pkg"
	echo event=9 >"$pmu/events/none"
}

# Two packages, each of two CPUs that have an L3 of their own
add_cpus() {
	local cpu dir first

	for cpu in 0 1 2 3; do
		dir=$cpus/cpu$cpu first=$((cpu / 2 * 2))
		mkdir -p "$dir/topology" "$dir/cache/index3"
		echo $((cpu / 2)) >"$dir/topology/physical_package_id"
		echo 0 >"$dir/topology/die_id"
		echo "$first-$((first + 1))" >"$dir/topology/package_cpus_list"
		echo "$cpu" >"$dir/cache/index3/shared_cpu_list"
	done
	echo 0-3 | tee "$cpus/online" "$cpus/present" >"$cpus/possible"
}

stat() {
	SYSFS_PATH=$sysfs perf stat "$@" 2>&1 || echo "status $?"
}

# The CPU, PMU and share of each count, on one line
rows() {
	stat -A -x, "$@" true |
		sed -E 's/^(CPU[0-9]),[0-9]+,,([a-z_0-9]+)[^,]*,[0-9]+,/\1 \2 /' | xargs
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

add_cpus
add_pmu fabric 0,2
add_pmu machine 0
add_pmu cache_0 0,1
add_pmu cache_1 2,3
add_pmu channel_0 0
add_pmu channel_1 2
add_pmu half_0 0
add_pmu half_1 0 0xffff
add_pmu holed_0 0
add_pmu holed_1 0 0xffff
add_pmu holed_2 0
add_pmu late_0 0 0xffff
add_pmu late_1 0

expect "All CPUs" "$(rows -C 0-3 -e fabric/ticks/)" '^CPU0 fabric 100.00,, CPU2 fabric 100.00,,$'
expect "No owner" "$(rows -C 1,3 -e fabric/ticks/)" '^CPU1 fabric 100.00,, CPU3 fabric 100.00,,$'
expect "One domain" "$(rows -C 2,3 -e fabric/ticks/)" '^CPU2 fabric 100.00,,$'
expect "A cpu term" "$(stat -a -A -x, -e fabric/ticks,cpu=0-1/ true | cut -d, -f1)" '^CPU0$'
expect "Another package" "$(rows -C 2,3 -e machine/ticks/)" '^CPU2 machine 100.00,,$'
expect "Other domains' PMUs" "$(rows -C 3 -e cache/ticks/)" '^CPU3 cache[_1]* 100.00,,$'
expect "Their total" "$(stat -C 3 -x, -e '{cache/ticks/,cache/none/}' true | xargs)" \
	'^[1-9][0-9]*,,cache/ticks/,[0-9]+,100.00,, 0,,cache/none/,[0-9]+,100.00,,$'
expect "No such CPU" "$(stat -C 0,4 -e fabric/ticks/ true)" 'CPU 4, which is not online.*status'
expect "Only those" "$(stat -C 3 -e cache_0/ticks/ true)" 'serves none of these CPUs.*status'

# Each part counts its own running time, so a whole total is as large as that.
total() {
	awk -F, -v at="$1" '{ ran = $(at + 3); whole = $at + 0 > 0.9 * ran && $at + 0 < 1.1 * ran
			      print $1, whole ? $(at + 4) : $at }'
}

expect "An offline CPU" \
	"$(stat -a -x, --per-socket -e fabric/ticks/ sh -c "sleep 0.1; rm -r $cpus/cpu2" |
	   grep ^S | total 3 | xargs)" '^S0 100.00 S1 100.00$'
expect "One that has just left" "$(stat -a --per-socket -e fabric/ticks/ true)" \
	'no row for CPU 2.*status'
add_cpus

expect "Rows of 0" "$(stat -a -x, --per-socket -e channel/none/ true | cut -d, -f1-3 | xargs)" \
	'^S0,1,0 S1,1,0$'

expect "Repeated runs" "$(stat -a -x, -r 2 -e channel/ticks/ sleep 0.2)" \
	'^([3-9][0-9]{8}|[0-9]{10,}),'

expect "Their rows" "$(stat -a -x, -r 2 --per-socket -e machine/ticks/ \
			sh -c "mkdir $sysfs/ran 2>/dev/null && sleep 2; true")" \
	'^S0,1,[0-9]{10},.*,100\.00,'

expect "A missing part" "$(stat -a -e half/ticks/ sleep 0.2)" \
	' half/ticks/ +\([3-6][0-9]\.[0-9]+%\)'
expect "A missing part in CSV" \
	"$(stat -a -x, --per-socket -e half/ticks/ sleep 0.2 | tail -n 1)" \
	'S0,2,[1-9][0-9]*,,half/ticks/,[0-9]+,[3-6][0-9]\.00,'
expect "A missing part in JSON" "$(stat -a -j -e half/ticks/ sleep 0.2)" \
	'"pcnt-running" : [3-6][0-9]\.'

expect "A late start" "$(stat -a -D 100 -e fabric/ticks/ sleep 0.3)" \
	'^[^%]*[0-9] +fabric/ticks/[^%]*$'

mkfifo "$sysfs/control"
pause="for c in enable disable; do sleep 0.1; echo \$c >$sysfs/control; done; sleep 0.1"
expect "A pause" "$(stat -a -D -1 --control "fifo:$sysfs/control" -e fabric/ticks/ \
		    sh -c "$pause")" \
	'^[^%]*[0-9] +fabric/ticks/[^%]*$'

# Its enabled time passes only while it runs. A per-package event shows just one thread.
add_pmu threads 0
rm "$pmus/threads/events/ticks.per-pkg"
taskset -c 0 bash -c 'while :; do read -rt 0.05; done' <>"$sysfs/control" &
row=$(stat -a --per-thread -e threads/ticks/ sleep 0.5 | grep -e "-$! " || true)
kill $!
expect "A sleeping thread" "$row" '[0-9] +threads/ticks/[^%]*$'

add_pmu parked 0
echo 2 >"$pmus/parked/parked_cpus"
expect "A parked domain" "$(stat -a -x, -e parked/ticks/ sleep 0.2)" '^([3-9][0-9]{8}|[0-9]{10,}),'
expect "Its row" "$(stat -a --per-socket -e parked/ticks/ true)" 'offline CPU 2.*\(50\.00%\)'

add_pmu bank_0 0
add_pmu bank_1 0,1
echo 3 >"$pmus/bank_1/parked_cpus"
echo 1 | tee "$pmus"/bank_{0,1}/unknown_domains >/dev/null
expect "An unknown domain" "$(stat -a -e bank_0/ticks/ true)" 'lack a domain.*\(50\.00%\)'
expect "One of a wildcard's" "$(stat -a -e bank/ticks/ true)" '\(7[45]\...%\)'
expect "A parked one too" "$(stat -a --per-socket -e bank_1/ticks/ true)" '\((50\.00|49\.99)%\)'
expect "A chosen domain" "$(stat -C 0 -e bank_0/ticks/ true)" '^[^%]*bank_0/ticks/[^%]*$'

echo -1 | tee "$pmus"/bank_{0,1}/unknown_domains >/dev/null
expect "Any number of them" "$(stat -a -e bank/ticks/ true)" 'no full list.*\(0\.00%\)'
expect "A row of one domain" "$(stat -a -A -e bank_0/ticks/ true)" '^[^%]*bank_0/ticks/[^%]*$'

add_pmu mixed_0 0
add_pmu mixed_1 0
for pmu in 0 1; do
	echo 0 | tee "$pmus"/mixed_{0,1}/unknown_domains >/dev/null
	echo 1 >"$pmus/mixed_$pmu/unknown_domains"
	expect "One that PMU $pmu lacks" "$(stat -a -e mixed/ticks/ true)" '\(50\.00%\)'
done

add_pmu energy_core 0,2
echo 1 >"$pmus/energy_core/parked_cpus"
expect "A core of a cluster" "$(stat -a --per-cluster -e energy_core/ticks/ true)" '\(66\.66%\)'

# A UMC is on one node, and the known node has just one.
add_pmu amd_umc_0 0
echo 1 >"$pmus/amd_umc_0/unknown_domains"
expect "One UMC" "$(stat -a -e amd_umc_0/ticks/ true)" '^[^%]*amd_umc_0/ticks/[^%]*$'
expect "All UMCs" "$(stat -a -e amd_umc/ticks/ true)" '\(50\.00%\)'
rm -r "$pmus/amd_umc_0"

# perf reads the identifier after the cpumask.
add_pmu grown 0
mkfifo "$pmus/grown/identifier"
{ echo 0,2 >"$pmus/grown/cpumask"; echo 1; } >"$pmus/grown/identifier" &
expect "A domain that comes during the start" "$(stat -a -e grown/ticks/ true)" '\(50\.00%\)'
kill $! 2>/dev/null || true
rm -r "$pmus/grown"

add_pmu added 0
echo 0-1 | tee "$cpus/online" >"$cpus/present"
expect "A socket that is added" \
	"$(stat -a -e added/ticks/ sh -c "echo 0,2 >$pmus/added/cpumask; echo 0-3 >$cpus/online")" \
	'has come online.*\(50\.00%\)'
add_cpus

# Here the CPUs of node 1 are offline, and node 2 has only memory.
nodes=$sysfs/devices/system/node
mkdir -p "$nodes"/node0/cpu{0,1} "$nodes"/node1/cpu{2,3} "$nodes/node2"
touch "$nodes"/node{0,1,2}/meminfo
echo 0-2 >"$nodes/online"
echo 0-1 | tee "$nodes/node0/cpulist" >"$cpus/online"
echo | tee "$nodes/node1/cpulist" >"$nodes/node2/cpulist"
echo 21 10 24 >"$nodes/node1/distance"
expect "An unknown node" "$(stat -a -e machine/ticks/ true)" 'may lack node 1.*\(50\.00%\)'
add_pmu whole 0
echo >"$pmus/whole/parked_cpus"
expect "A driver that knows" "$(stat -a -e whole/ticks/ true)" '^[^%]*whole/ticks/[^%]*$'
echo 12 10 24 >"$nodes/node1/distance"
expect "A node of the same die" "$(stat -a -e machine/ticks/ true)" '^[^%]*machine/ticks/[^%]*$'

# x86's PMUs can lose a domain that is not a node.
offline_cores() {
	local whole='^[^%]*power/ticks/[^%]*$' half='2 of 4 cores.*\(50\.00%\)'

	add_pmu power 0
	add_pmu amd_l3 0
	expect "That die's energy" "$(stat -a -e power/ticks/ true)" "$whole"
	expect "That node's L3" "$(stat -a -e amd_l3/ticks/ true)" "$half"
	echo 0-2 | tee "$pmus/power/cpumask" >"$cpus/online"
	echo 2 >"$nodes/node1/cpulist"
	expect "Dies that share a node" "$(stat -a -e power/ticks/ true)" '\(75\.00%\)'

	rm "$nodes/online"
	echo 0 >"$pmus/power/cpumask"
	expect "One core without NUMA" "$(stat -a -e power/ticks/ true)" "$whole"
	echo 0-1 >"$cpus/online"
	expect "Enough for a socket" "$(stat -a -e power/ticks/ true)" "$half"
	expect "A device" "$(stat -a -e machine/ticks/ true)" '^[^%]*machine/ticks/[^%]*$'

	mkdir "$cpus/smt"
	echo off >"$cpus/smt/control"
	expect "Second threads" "$(stat -a -e power/ticks/ true)" "$whole"
	echo on >"$cpus/smt/control"
	expect "No such threads" "$(stat -a -e power/ticks/ true)" "$half"
	echo 0-1 | tee "$cpus"/cpu{0,1}/topology/core_cpus_list >/dev/null
	expect "Both threads" "$(stat -a -e power/ticks/ true)" '1 of 2 cores.*\(50\.00%\)'
	rm -r "$cpus/smt" "$cpus"/cpu{0,1}/topology/core_cpus_list "$pmus"/{power,amd_l3}
}

[[ $(uname -m) != *86* ]] || offline_cores
rm -r "$nodes"
add_cpus

mkdir -p "$sysfs/power/suspend_stats"
echo 0 >"$sysfs/power/suspend_stats/success"
expect "A suspend" "$(stat -a -A -x, -e fabric/ticks/,parked/ticks/ \
		      sh -c "echo 1 >$sysfs/power/suspend_stats/success" |
		      grep -v '^CPU[1-3]' | cut -d, -f6 | xargs)" ' 0.00 100.00$'

# residency MEM_SLEEP SUSPENDS
residency() {
	echo "$1" >"$sysfs/power/mem_sleep"
	stat -a -e cstate_pkg/ticks/ sh -c "echo $2 >$sysfs/power/suspend_stats/success"
}

add_pmu cstate_pkg 0
expect "A residency" "$(residency '[s2idle] deep' 2)" '^[^%]*cstate_pkg/ticks/[^%]*$'
expect "One that is reset" "$(residency 's2idle [deep]' 3)" '\(0\.00%\)'
expect "An earlier suspend" "$(stat -a -e fabric/ticks/ true)" '^[^%]*fabric/ticks/[^%]*$'

expect "Recorded" "$(stat record -o "$sysfs/data" -C 3 -e cache/ticks/,half/ticks/ true | xargs)" \
	'[0-9] cache/ticks/ [0-9,.]+ half/ticks/ \('

recorded() {
	SYSFS_PATH=$sysfs perf stat record -o - -a "$@" 2>/dev/null
}

report() {
	stat report -i - "$@"
}

# Each of the two parts counts the 0.2 s of an interval.
expect "Reported intervals" \
	"$(recorded -I 200 --interval-count 6 -e fabric/ticks/ | report | tail -n 1)" \
	' [0-9]{3}[.,][0-9]+ msec fabric/ticks/ *$'
expect "A reported time" "$(recorded -e fabric/ticks/,duration_time true | report)" \
	'[0-9] msec fabric/ticks/.*[0-9] +(ns +)?duration_time'
expect "A whole report" "$(recorded -e fabric/ticks/ true | report)" \
	'^[^%]*[0-9] msec fabric/ticks/[^%]*$'
expect "A reported part" "$(recorded -e half/ticks/ true | report)" '\(50\.00%\)'
expect "A part between others" "$(recorded -e holed/ticks/ true | report)" '\(66\.66%\)'
expect "A first part" "$(recorded -e late/ticks/ true | report)" '\(50\.00%\)'
expect "Reported rows" "$(recorded -A -e parked/ticks/ true | report --per-socket)" '\(50\.00%\)'
expect "Whole rows" "$(recorded --per-socket -e parked/ticks/ true | report -A)" \
	'^[^%]*[0-9] msec parked/ticks/[^%]*$'

recorded -e fabric/ticks/ true | cat >"$sysfs/pipe"
rm -r "$cpus/cpu2"
expect "A count without a row" "$(report --per-socket < <(cat "$sysfs/pipe"))" \
	'offline CPU 2.*\(50\.00%\)'
add_cpus

echo 2 >"$pmus/fabric/unknown_domains"
recorded -e fabric/ticks/ true | cat >"$sysfs/pipe"
rm -r "$cpus/cpu2" "$pmus/fabric/unknown_domains"
expect "And two unknown" "$(report --per-socket < <(cat "$sysfs/pipe"))" '\(25\.00%\)'
add_cpus

expect "Metrics alone" "$(stat -a --metric-only -e half/ticks/ sleep 0.2)" \
	'\([3-6][0-9]\.[0-9]+%\)'
expect "Metrics alone in CSV" "$(stat -a -x, --metric-only -e half/ticks/ sleep 0.2)" \
	'\([3-6][0-9]\.[0-9]+%\)$'
expect "Metrics alone in JSON" "$(stat -a -j --metric-only -e half/ticks/ sleep 0.2)" \
	'"pcnt-running" : [3-6][0-9]\.'
expect "Whole metrics" "$(stat -a -x, --metric-only -e fabric/ticks/ true)" '^[^%]*$'

# The bandwidth is printed beside duration_time, which is whole, and the rate below it.
add_pmu amd_umc_0 0
add_pmu amd_umc_1 0
for umc in "$pmus"/amd_umc_*; do
	echo config1:0-7 >"$umc/format/event"
	echo config1:8-9 >"$umc/format/rdwrmask"
	rm -r "$umc/events"
done
echo 65535 >"$pmus/amd_umc_1/type"

zen4=AuthenticAMD-25-11-1

metrics() {
	PERF_CPUID=$zen4 stat -a --metric-no-group "$@" \
		-M umc_mem_bandwidth,umc_mem_read_bandwidth sleep 0.2 | grep 'umc_mem_.*bandwidth'
}

if metrics | grep -q MB/s; then
	expect "Metrics" "$(metrics | grep -c '([3-6][0-9]\.[0-9]*%)$')" '^2$'
	expect "Metrics in CSV" "$(metrics -x, | cut -d, -f5 | xargs)" \
		'^[3-6][0-9.]+ [3-6][0-9.]+$'
	expect "Metrics in JSON" "$(metrics -j | grep -c '"pcnt-running" : [3-6][0-9]\.')" '^2$'
	expect "A bandwidth alone" \
		"$(PERF_CPUID=$zen4 stat -a -x, --metric-only --metric-no-group \
			-M umc_mem_bandwidth sleep 0.2 | tail -n 1)" \
		'^[0-9.]+,\([3-6][0-9]\.[0-9]+%\)$'
	expect "Metrics without -a" \
		"$(PERF_CPUID=$zen4 stat --metric-no-group -M umc_mem_bandwidth true |
		   grep -o 'stats for .*')" 'system wide'

	echo 2 | tee "$pmus"/amd_umc_*/cpumask >/dev/null
	expect "No event on CPU 0" "$(metrics -x, --per-socket | grep ^S1 | cut -d, -f8 | xargs)" \
		'^[0-9.]+ [0-9.]+$'

	echo 1 | tee "$pmus/amd_umc_1/type" >"$pmus/amd_umc_0/cpumask"
	expect "Columns" "$(PERF_CPUID=$zen4 stat -a -A -x, --metric-only -M umc_cas_cmd_rate true |
			    tail -n +2 | xargs)" '^CPU1,[0-9.]+,, CPU2,,[0-9.]+,$'
else
	echo "Not checking metrics beside events: this perf has none for AMD's Zen 4"
fi

exit $err
