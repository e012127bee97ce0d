#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Devices, options and messages of perf iostat

set -e

if perf stat --iostat=list 2>&1 | grep -q 'on current platform'; then
	echo "Skipping: this perf has no iostat"
	exit 2
fi

tmp=$(mktemp -d /tmp/__perf_test.iostat_devices.XXXXXX)
trap 'rm -rf "$tmp"' EXIT
sysfs=$tmp/sys
devices=$sysfs/devices
pmus=$sysfs/bus/event_source/devices
cpus=$devices/system/cpu
err=0

# put FILE TEXT
put() {
	mkdir -p "${1%/*}"
	echo "$2" >"$1"
}

# link DIRECTORY LINK
link() {
	mkdir -p "$1" "${2%/*}"
	ln -s "$1" "$2"
}

# add_pmu NUMBER DIE=PORT...: whatever its terms, it counts cpu-clock.
add_pmu() {
	local pmu=$pmus/uncore_iio_$1 port

	put "$pmu/type" 1
	put "$pmu/cpumask" 0
	put "$pmu/format/event" config1:0-7
	put "$pmu/format/umask" config1:8-15
	put "$pmu/format/fc_mask" config1:16-18
	put "$pmu/format/ch_mask" config2:0-11
	for port in "${@:2}"; do
		put "$pmu/die${port%=*}" "${port#*=}"
	done
}

# add_function PATH CLASS [DEVICE]
add_function() {
	local dir=$devices/$1 address=${1##*/}

	link "$dir" "$sysfs/bus/pci/devices/$address"
	put "$dir/class" "$2"
	put "$dir/vendor" 0x8086
	put "$dir/device" "${3:-0x1234}"
	[ -e "$sysfs/class/pci_bus/${address%:*}" ] ||
		link "${dir%/*}/pci_bus/${address%:*}" "$sysfs/class/pci_bus/${address%:*}"
}

# add CLASS PATH [LINK=PATH...]
add() {
	local lower

	link "$devices/$2" "$sysfs/class/$1/${2##*/}"
	for lower in "${@:3}"; do
		link "$devices/${lower#*=}" "$devices/$2/${lower%%=*}"
	done
}

iostat() {
	SYSFS_PATH=$sysfs PERF_PAGER=cat perf stat --iostat "$@" 2>&1 || true
}

# It lists the ports that it is going to count, whether or not it then may.
chosen() {
	iostat -v "$@" -- true | sed -n 's/^S.*<\(.*\)>$/\1/p' | xargs
}

# expect WHAT ACTUAL PATTERN
expect() {
	local actual=${2//$'\n'/ }

	if [[ $actual =~ $3 ]]; then
		echo "$1 [Success] $actual"
	else
		echo "$1 [Failed] $actual"
		echo "  expected: $3"
		err=1
	fi
}

put "$cpus/cpu0/topology/physical_package_id" 0
put "$cpus/cpu0/topology/die_id" 0
echo 0 | tee "$cpus/online" "$cpus/present" >"$cpus/possible"
mkdir -p "$pmus"

put "$cpus/modalias" cpu:type:x86,ven0000fam0006mod006A:feature:,0000,009F
expect "A virtual machine" "$(iostat list)" '^Unsupported CPU: a virtual machine'
put "$cpus/modalias" cpu:type:x86,ven0002fam0019mod0011:feature:,0000
expect "Another vendor" "$(iostat list)" '^Unsupported CPU: not an Intel Xeon'
put "$cpus/modalias" cpu:type:x86,ven0000fam0006mod006A:feature:,0000
expect "No driver" "$(iostat list)" '^The uncore driver is not loaded.*modprobe intel-uncore'
expect "Usage" "$(iostat -h | grep -oE 'Usage: perf [a-z]+|--(output|per-socket)' | xargs)" \
	'^Usage: perf iostat --output$'
mkdir "$pmus/uncore_arb"
expect "No IIO PMUs" "$(iostat list)" '^Unsupported CPU: not an Intel Xeon'
rmdir "$pmus/uncore_arb"
add_pmu 0
expect "No map" "$(iostat list)" 'the kernel has no map'

add_pmu 0 0=0000:17
add_pmu 1 0=0000:3a
add_pmu 2 0=0000:64

nic=pci0000:17/0000:17:00.0/0000:18:00.0
ssd=pci0000:3a/0000:3a:00.0/0000:3b:00.0
vmd=pci0000:64/0000:64:00.5/pci10000:00/10000:00:02.0/10000:01:00.0
unmapped=pci0000:97/0000:97:00.0/0000:98:00.0
for function in $nic $ssd $vmd $unmapped; do
	add_function "${function%/*}" 0x060400
	add_function "$function" 0x010802
done
add_function pci0000:64/0000:64:00.5 0x010400
add_function pci0000:7e/0000:7e:00.0 0x088000
add_function pci0000:e7/0000:e7:00.0 0x088000 0x09a2

add nvme $ssd/nvme/nvme0
add nvme $vmd/nvme/nvme1
add block $ssd/nvme/nvme0/nvme0n1
add block $ssd/nvme/nvme0/nvme0n1/nvme0n1p1
put "$sysfs/class/block/nvme0n1p1/partition" 1
add block $vmd/nvme/nvme1/nvme1n1
add block $unmapped/nvme/nvme2/nvme2n1
subsystem=virtual/nvme-subsystem/nvme-subsys3
add block $subsystem/nvme3n1 ../nvme0=$ssd/nvme/nvme0 ../nvme1=$vmd/nvme/nvme1
add block $subsystem/nvme3n2 multipath/nvme3c1n2=$vmd/nvme/nvme1/nvme3c1n2
add block $subsystem/nvme3n2/nvme3n2p1
put "$sysfs/class/block/nvme3n2p1/partition" 1
add block virtual/block/loop0
add block virtual/block/md0 slaves/nvme0n1p1=$ssd/nvme/nvme0/nvme0n1/nvme0n1p1 \
	slaves/nvme1n1=$vmd/nvme/nvme1/nvme1n1
add block virtual/block/dm-0 slaves/md0=virtual/block/md0 slaves/loop0=virtual/block/loop0
add net $nic/net/eth0
add net virtual/net/lo
add net virtual/net/bond0 lower_eth0=$nic/net/eth0
add net virtual/net/bond0.5 lower_bond0=virtual/net/bond0

# Only root can make a device node, so /dev/null stands in for a controller's.
link "$devices/$ssd/nvme/nvme0" "$sysfs/dev/char/1:3"
ln -s /dev/null "$tmp/by-id"

expect "A block device" "$(chosen nvme0n1)" '^0000:3a$'
expect "A partition" "$(chosen nvme0n1p1)" '^0000:3a$'
expect "A controller" "$(chosen nvme0)" '^0000:3a$'
expect "A link to a device node" "$(chosen "$tmp/by-id")" '^0000:3a$'
expect "A path in sysfs" "$(chosen "$sysfs/class/net/eth0/")" '^0000:17$'
expect "Multipath by controllers" "$(chosen nvme3n1)" '^0000:3a 0000:64$'
expect "Multipath by paths" "$(chosen nvme3n2p1)" '^0000:64$'
expect "dm on md" "$(chosen dm-0)" '^0000:3a 0000:64$'
expect "A VLAN on a bond" "$(chosen bond0.5)" '^0000:17$'
expect "A PCI address" "$(chosen 0000:3b:00.0) $(chosen 3B:00.0)" '^0000:3a 0000:3a$'
expect "A bus" "$(chosen 0000:3B)" '^0000:3a$'
expect "VMD" "$(chosen nvme1n1) $(chosen 10000:01:00.0) $(chosen 10000:00)" '^(0000:64 ?){3}$'
expect "A stack twice" "$(chosen nvme0n1,eth0,0:3a,3b:00.0)" '^0000:3a 0000:17$'
expect "Untidy lists" "$(chosen ' eth0 , nvme0/,' , nvme1)" '^0000:17 0000:3a 0000:64$'

expect "An unmapped stack" "$(iostat list eth0,nvme2n1)" \
	'^Cannot count nvme2n1: the kernel cannot map .* 0000:97 .*<0000:17>$'
for name in lo loop0 0000:7e; do
	expect "No stack for $name" "$(iostat list $name)" "^Cannot count $name: it is not behind"
done
expect "A part without a stack" "$(iostat list dm-0)" '^Cannot count loop0 of dm-0: it is not'
for name in nvme9n1 3b:00.1 3b:00.0x; do
	expect "No device $name" "$(iostat list $name)" "^Cannot count $name: no such"
done
expect "Ports left out" "$(iostat list | sed -n 's/^Root port \(.*\) is left out.*/\1/p')" \
	'^0000:97 0000:e7$'

iostat list -o "$tmp/out" >/dev/null
expect "The list" "$(grep -v '^#' "$tmp/out" | xargs)" '^(S0-uncore_iio_.<0000:..> ?){3}$'
expect "The list of devices" "$(iostat list -v 0:17,0:64 | grep -E '^(S0|    )' | xargs)" \
	"^S0-uncore_iio_0<0000:17> 0000:18:00.0 bond0 bond0.5 eth0 S0-uncore_iio_2<0000:64> \
0000:64:00.5 10000:01:00.0 dm-0 md0 nvme1 nvme1n1 nvme3n1 nvme3n2\$"

expect "Any order" "$(chosen -x , eth0 -D 1 nvme0)" '^0000:17 0000:3a$'
expect "An option's argument" "$(chosen -x eth0 nvme0)" '^0000:3a$'
for option in --per-socket --per-thread -A -d --topdown -n -p1 -t1 -Gx; do
	expect "Refusing $option" "$(iostat $option true)" "^${option%[1x]}[^ ]* cannot be used"
done
expect "Refusing before --iostat" "$(SYSFS_PATH=$sysfs perf stat -ad --iostat=eth0 true 2>&1)" \
	'^-d/--detailed cannot be used'
expect "Dropping -e" "$(iostat list -e uncore_iio_0/event=1/ eth0)" 'will be dropped.*<0000:17>$'
expect "Dropping -M" "$(iostat list -M none eth0)" 'will be dropped.*<0000:17>$'

# Die 0 is offline, and the id of the other package is 5.
cp -r "$pmus" "$tmp/pmus"
put "$cpus/cpu0/topology/physical_package_id" 5
echo 0-1 | tee "$cpus/present" >"$cpus/possible"
rm -r "$pmus"
add_pmu 0 0=0000:17 1=0000:3a
put "$pmus/uncore_iio_0/cpumask_die0" ''
put "$pmus/uncore_iio_0/cpumask_die1" 0
expect "The CPU of a die" "$(chosen)" '^0000:3a$'
expect "A device of an offline die" "$(iostat eth0,nvme0 true)" 'No CPU.*Cannot count eth0: '
put "$pmus/uncore_iio_0/unknown_domains" 1
expect "An unknown die" "$(iostat list)" '^A die has had no CPU online'
put "$pmus/uncore_iio_0/unknown_domains" -1
expect "Any number of them" "$(iostat list)" '^The kernel has no full list of CPUs'
rm -r "$pmus"
mv "$tmp/pmus" "$pmus"
echo 0 | tee "$cpus/present" >"$cpus/possible"

if ! perf stat -a -e cpu-clock true >/dev/null 2>&1; then
	echo "Not checking the output: no permission to count on a CPU"
	exit $err
fi

expect "A warning in a run" "$(iostat -j -o "$tmp/out" true)" '^Root port 0000:97 is left out'
expect "No warning in the output" "$(<"$tmp/out")" '^(\{"port" : [^{}]*\} ?){3}$'

mkdir "$tmp/bin"
for name in eth0 report; do
	printf '#!/bin/sh\necho ran\n' >"$tmp/bin/$name"
	chmod +x "$tmp/bin/$name"
done
PATH=$tmp/bin:$PATH
expect "A summary row" "$(iostat -x, -I 100 --summary nvme0 sleep 0.15)" ' summary,0000:3a,'
expect "A command without --" "$(iostat -x, nvme0 echo lo)" '^lo port,[^:]* 0000:3a,[^:]*$'
expect "A mistyped command" "$(iostat nvme0 no-such-command 1)" '^Workload failed'
expect "A mistyped device" "$(iostat nvme0, eth9 true)" '^Cannot count eth9: no such'
expect "A device after --" "$(iostat nvme0 -- lo)" '^Workload failed'
expect "A subcommand after --" "$(iostat nvme0 -- report)" '^ran '
expect "Both command and device" "$(iostat nvme0 eth0) $(chosen eth0,)" '^ran .* 0000:17$'

export SYSFS_PATH=$sysfs
expect "A port after an option" "$(perf iostat -x, 0000:3a -- true 2>&1)" \
	'^port,[^:]* 0000:3a,[^:]*$'
expect "A bus alone" "$(perf iostat 17 -- true 2>&1 | grep -E '17:|Workload' | cut -d: -f1)" \
	'^Cannot count 17$'

# An older kernel shows 0000:00 for a stack that it does not know.
add_pmu 0 1=0000:00
expect "Bus 0 on a later die" "$(iostat list)" 'S1-uncore_iio_0<0000:00>'
add_pmu 3 0=0000:00
expect "And on the first" "$(iostat list | grep -F '<0000:00>')" '^S0-uncore_iio_3<0000:00>$'
expect "A die without a map" "$(iostat list)" 'A die had no CPU online'
add_pmu 4 0=0000:00
add_function pci0000:00/0000:00:1c.0 0x060400
expect "Twice on the first" "$(iostat list | grep 0000:00)" '^Root port 0000:00 is left out[^<]*$'
add_pmu 4 1=0000:80
expect "One on both dies" "$(iostat list | grep '0000:00\|A die had')" '^S0-uncore_iio_4<0000:00>$'

exit $err
