#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf iostat on a made-up sysfs

set -e

if perf stat --iostat=list 2>&1 | grep -q 'on current platform'; then
	echo "Skipping: this perf has no iostat"
	exit 2
fi

sysfs=$(mktemp -d /tmp/__perf_test.iostat.XXXXXX)
trap 'rm -rf "$sysfs"' EXIT
pmus=$sysfs/bus/event_source/devices
cpus=$sysfs/devices/system/cpu
err=0

# add_pmu NUMBER CH_MASK_BITS DIE=PORT...: whatever its terms, it counts cpu-clock.
add_pmu() {
	local pmu=$pmus/uncore_iio_$1 port

	mkdir -p "$pmu/format"
	echo 1 >"$pmu/type"
	echo 0-1 >"$pmu/cpumask"
	echo config1:0-7 >"$pmu/format/event"
	echo config1:8-15 >"$pmu/format/umask"
	echo config1:16-18 >"$pmu/format/fc_mask"
	echo "config2:$2" >"$pmu/format/ch_mask"
	for port in "${@:3}"; do
		echo "${port#*=}" >"$pmu/die${port%=*}"
	done
}

# set_packages ID...: that of each CPU. No other CPU is online.
set_packages() {
	local cpu=0 package

	for package; do
		mkdir -p "$cpus/cpu$cpu/topology"
		echo "$package" >"$cpus/cpu$cpu/topology/physical_package_id"
		echo 0 >"$cpus/cpu$cpu/topology/die_id"
		cpu=$((cpu + 1))
	done
	echo "0-$((cpu - 1))" | tee "$cpus/online" "$cpus/present" >"$cpus/possible"
}

iostat() {
	SYSFS_PATH=$sysfs perf stat "$@" 2>&1 || true
}

# It lists the ports that it is going to count, whether or not it then may.
chosen() {
	iostat -v "$@" true | sed -n 's/^S.*<\(.*\)>$/\1/p' | xargs
}

# expect WHAT ACTUAL PATTERN
expect() {
	if [[ ! $2 =~ $3 ]]; then
		printf '%s [Failed]\nexpected: %s\ngot: %s\n' "$1" "$3" "$2"
		err=1
	fi
}

add_pmu 0 0-7 1=0000:80
add_pmu 1 0-11
add_pmu 10 0-11 0=0000:3a 1=0001:00
set_packages 0 1

expect "Listing" "$(iostat --iostat=list | xargs)" \
	'^S1-uncore_iio_0<0000:80> S0-uncore_iio_10<0000:3a> S1-uncore_iio_10<0001:00>$'

expect "Choosing ports" "$(chosen --iostat=1:0,0000:3A)" '^0001:00 0000:3a$'
for port in 0:3a0 0:3ax 3a 000000000:3a; do
	expect "Malformed port" "$(iostat --iostat=$port true)" "format: $port.*were not found"
done
expect "Unknown port" "$(iostat --iostat=0:3B true)" '0000:3b were not found'

expect "A process" "$(iostat --iostat -p $$ true)" 'cannot be counted by process'

expect "Choosing a die" "$(chosen --iostat -C 1)" '^0000:80 0001:00$'
set_packages 4 2
expect "Dies in another order than their CPUs" "$(chosen --iostat -C 1)" '^0000:3a$'
set_packages 1 1
expect "Die 0 offline" "$(chosen --iostat)" '^0000:80 0001:00$'
set_packages 0 1

if ! perf stat -a -e cpu-clock true >/dev/null 2>&1; then
	echo "Not checking the output: no permission to count on a CPU"
	exit $err
fi

expect "Four parts" "$(iostat --iostat=0:80 -C 1 -vv true)" 'config2 }? *0xf[^f]'
expect "Eight parts" "$(iostat --iostat=0:3a -vv true)" 'config2 }? *0xff[^f]'

# 1e9 counts of four bytes are 3815 MB.
mb='[1-9][0-9]{1,5}'
expect "CSV" "$(iostat --iostat=0:3a -x ';' sleep 0.1 | xargs)" \
	"^port;([A-Za-z ]+\\(MB\\);){4} 0000:3a;($mb;){4}\$"
expect "JSON" "$(iostat --iostat=0:3a -j sleep 0.1)" \
	"^\\{\"port\" : \"0000:3a\"(, \"[A-Za-z ]+\\(MB\\)\" : \"$mb\"){4}\\}\$"
expect "Intervals" "$(iostat --iostat=0:3a -x ';' -I 100 --interval-count 3 | tail -n +2 | xargs)" \
	"^([0-9.]+;0000:3a;($mb;){4} ?){3}\$"

exit $err
