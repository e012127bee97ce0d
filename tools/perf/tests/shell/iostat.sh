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

listed() {
	iostat --iostat=list | xargs
}

# It lists the ports that it is going to count, whether or not it then may.
chosen() {
	iostat -v "$@" true | sed -n 's/^S.*<\(.*\)>$/\1/p' | xargs
}

# verdict WORD: its complaints about that word, and the ports that it counts
verdict() {
	grep -oE "^[0-9a-f]{4}:..| $1\\b|ports were not found|Workload failed.*" | xargs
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

# set_affinity CPUS PORT...
set_affinity() {
	local port

	for port in "${@:2}"; do
		mkdir -p "$sysfs/class/pci_bus/$port"
		echo "$1" >"$sysfs/class/pci_bus/$port/cpulistaffinity"
	done
}

set_nodes() {
	mkdir -p "$sysfs/devices/system/node"
	echo "$1" >"$sysfs/devices/system/node/possible"
}

# Each of these machines is odd in one way.
set_packages 0 1
set_nodes 0-3
add_pmu 0 0-7 0=0000:00 1=0000:80
expect "More nodes than dies" "$(listed)" '^S0-uncore_iio_0<0000:00> S1-uncore_iio_0<0000:80>$'
set_nodes 0-1

add_pmu 1 0-7 1=0000:85
expect "A stack on one die" "$(listed | sed 's/.* //')" '^S1-uncore_iio_1<0000:85>$'

for pmu in {1..10}; do
	add_pmu "$pmu" 0-7 "0=0000:$((10 + pmu))" "1=0000:$((80 + pmu))"
done
expect "Eleven PMUs" "$(listed | wc -w) ports" '^22 ports$'

rm -r "$pmus"
add_pmu 0 0-7 1=0000:80
add_pmu 1 0-11
add_pmu 10 0-11 0=0000:3a
expect "Gaps" "$(listed)" '^S1-uncore_iio_0<0000:80> S0-uncore_iio_10<0000:3a>$'

# The rest is on a plain one.
rm -r "$pmus"
add_pmu 0 0-7 0=0000:00 1=0000:80
add_pmu 1 0-11 0=0000:3a 1=0001:00

expect "Choosing ports" "$(chosen --iostat=1:0,0000:3A)" '^0001:00 0000:3a$'
expect "A port twice" "$(chosen --iostat=0:fd,0:3a,0:3a)" '^0000:3a$'
for port in 0:3a0 0:3ax zz:3a 3a 000000000:3a; do
	expect "Malformed port $port" "$(iostat --iostat=$port true | verdict $port)" \
		"^$port ports were not found\$"
done
expect "Unknown port" "$(iostat --iostat=0000:3c,0:3a true | verdict 0000:3c)" '^0000:3c( |$)'

expect "A process" "$(iostat --iostat -p $$ true)" 'cannot be counted by process|-p/--pid'
expect "Malformed CPUs" "$(iostat --iostat -C x true)" 'Cannot find the dies of CPUs x'
expect "A port of another die" "$(iostat --iostat=0:80 -C 0 true)" 'No root port is left to count'

expect "Choosing a die" "$(chosen --iostat -C 1)" '^0000:80 0001:00$'
set_packages 4 2
expect "Dies in another order than their CPUs" "$(chosen --iostat -C 1)" '^0000:00 0000:3a$'
echo 0-3 >"$cpus/possible"
expect "Empty sockets" "$(chosen --iostat -C 1)" '^0000:00 0000:3a$'

# Two more CPUs are offline. The id of the online package is not its place.
set_packages 1 1
echo 0-3 | tee "$cpus/present" >"$cpus/possible"
expect "A die offline, and no affinity" "$(iostat --iostat=0:80 true)" 'cannot tell its die'
set_affinity 0-1 0000:00 0000:3a 0000:80 0001:00
expect "A die offline, and no NUMA" "$(chosen --iostat)" '^$'
set_affinity '' 0000:80 0001:00
expect "Die 1 offline" "$(chosen --iostat)" '^0000:00 0000:3a$'
set_packages 2 2
echo 0-3 | tee "$cpus/present" >"$cpus/possible"
set_affinity '' 0000:00 0000:3a
set_affinity 0-1 0000:80 0001:00
expect "Die 0 offline" "$(chosen --iostat)" '^0000:80 0001:00$'
set_affinity '' 0000:80
expect "And a node of die 1" "$(chosen --iostat)" '^0000:80 0001:00$'
set_packages 0 1

if ! perf stat -a -e cpu-clock true >/dev/null 2>&1; then
	echo "Not checking the output: no permission to count on a CPU"
	exit $err
fi

ch_mask() {
	iostat -vv "$@" true | sed -n 's/.*config2 }\? *\(0x.*\)/\1/p' | uniq | xargs
}

expect "Four parts" "$(ch_mask --iostat=0:80 -C 1)" '^0xf$'
expect "Eight parts" "$(ch_mask --iostat=0:3a)" '^0xff$'

# 1e9 counts of four bytes are 3815 MB.
mb='[1-9][0-9]{1,5}'
expect "CSV" "$(iostat --iostat=0:3a -x ';' sleep 0.1 | xargs)" \
	"^port;([A-Za-z ]+\\(MB\\);){4} 0000:3a;($mb;){4}\$"
expect "JSON" "$(iostat --iostat=0:3a -j sleep 0.1)" \
	"^\\{\"port\" : \"0000:3a\"(, \"[A-Za-z ]+\\(MB\\)\" : \"$mb\"){4}\\}\$"
# On a busy machine, an interval may be marked for its slow reads.
expect "Intervals" "$(iostat --iostat=0:3a -x ';' -I 100 --interval-count 3 |
		      tail -n +2 | cut -d ';' -f 2- | xargs)" \
	"^(0000:3a;($mb;){4}(\\([0-9.]+%\\))? ?){3}\$"

export SYSFS_PATH=$sysfs
expect "A quoted command" "$(perf iostat -o /dev/null -- printf '<%s>' 'one two' 2>&1)" \
	'^<one two>$'
expect "No ports" "$(perf iostat '' -- true 2>&1 | grep -c '^000.:')" '^4$'

# The counts must be there by the time that the interrupted process has ended.
(
	echo "kill -INT $BASHPID; sleep 1" >"$sysfs/interrupt"
	exec perf iostat 0:3a -x, -o "$sysfs/counts" -- sh "$sysfs/interrupt"
) >/dev/null 2>&1 || true
expect "An interrupt" "$(grep -s ^0000 "$sysfs/counts")" "^0000:3a,$mb,"

# perf puts its own directory first in PATH.
ln -s "$(command -v perf)" "$sysfs/perf-new"
printf '#!/bin/sh\necho another perf\n' >"$sysfs/perf"
chmod +x "$sysfs/perf"
expect "Another name" "$("$sysfs/perf-new" iostat list 2>&1 | grep -o '0000:3a\|another perf')" \
	'^0000:3a$'

exit $err
