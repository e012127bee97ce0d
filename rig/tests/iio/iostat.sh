#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The map, and perf iostat's figures against the ledger. $MAP says what to expect.
# shellcheck source=lib.sh
. /opt/tests/iio/lib.sh

DIRECTIONS=(in_read in_write out_read out_write)
HEADINGS=("Inbound Read(MB)" "Inbound Write(MB)" "Outbound Read(MB)" "Outbound Write(MB)")

declare -A RATES
while read -r name value; do
	RATES[$name]=$value
done < <(ledger | grep -E '\.(in|out)_(read|write)\.rate ')

mapfile -t PORTS < <(expected_ports | sed 's/.*<\(.*\)>/\1/')

ports_of_die() {
	expected_ports | sed -n "s/^S$1-.*<\(.*\)>/\1/p"
}

# iostat ARGUMENT...: its output goes to /tmp/out.
iostat() {
	perf iostat "$@" 2>/tmp/out && return
	result "$(head -n 1 /tmp/out)"
	fail "$(</tmp/out)"
}

# parsable ARGUMENT...: likewise, but without the warnings of ports that are left out
parsable() {
	perf iostat --log-fd 3 "$@" 3>/tmp/out && return
	result "it fails"
	return 1
}

# expect_traffic SECONDS PORT...: stdin has a line for each, with four figures after the port.
expect_traffic() {
	local seconds=$1 port figures expected i seen=()

	shift
	while read -r port figures; do
		read -ra figures <<<"$figures"
		seen+=("$port")
		for i in 0 1 2 3; do
			expected=$((${RATES[iio.$port.${DIRECTIONS[i]}.rate]:-0} * seconds >> 20))
			if [[ ${figures[i]:-} != +([0-9]) ]] ||
				((figures[i] * 100 < expected * 99 || figures[i] * 100 > expected * 101)); then
				result "${figures[i]:-no} MB for $port, not $expected"
				fail "that is its ${DIRECTIONS[i]}: $(</tmp/out)"
			fi
		done
	done
	result "all $((4 * ${#seen[@]})) figures within 1%"
	expect_eq "the ports" "${seen[*]}" "$*"
}

table_rows() {
	grep -E '^[0-9a-f]{4}:' /tmp/out
}

list() {
	iostat list
	expect_ports "$(grep ^S /tmp/out)"
}

plain() {
	iostat -- sleep 100
	table_rows | expect_traffic 100 "${PORTS[@]}"
}

# Options may stand on either side of "record".
recording() {
	perf stat --iostat record -o /tmp/data -- sleep 100 2>/tmp/out
	table_rows | expect_traffic 100 "${PORTS[@]}"
	says '-p/--pid cannot be used' perf stat --iostat record -o /tmp/data -p $$ true
	says 'cannot be counted by process' perf stat -p $$ record -o /tmp/data --iostat true
}

# port PORT...: in any case, and without leading zeros
port() {
	local list

	list=$(IFS=,; echo "${*/#000/}")
	iostat "${list^^}" sleep 100
	table_rows | expect_traffic 100 "$@"
}

chosen() {
	port "${PORTS[-1]}" "${PORTS[0]}"
}

# cpus LIST DIE
cpus() {
	iostat -C "$1" -- sleep 100
	# shellcheck disable=SC2046
	table_rows | expect_traffic 100 $(ports_of_die "$2")
	expect_eq "the warnings" "$(grep -ci 'warning\|No CPU' /tmp/out)" 0
}

# port_on_cpu PORT CPU
port_on_cpu() {
	iostat "$1" -C "$2" -- sleep 100
	table_rows | expect_traffic 100 "$1"
}

# The last CPU owns no PMU.
last_die() {
	cpus $(($(nproc) - 1)) "$(expected_ports | cut -c 2 | sort | tail -n 1)"
}

# interval [PORT]
interval() {
	local ports=("$@")

	(($#)) || ports=("${PORTS[@]}")
	iostat "$@" -I 100000 --interval-count 3
	sed -n 's/^ *[0-9]*\.[0-9]\{9\} //p' /tmp/out |
		expect_traffic 100 "${ports[@]}" "${ports[@]}" "${ports[@]}"
}

csv() {
	parsable -x ';' -- sleep 100
	expect_eq "the heading" "$(head -n 1 /tmp/out)" "port;$(printf '%s;' "${HEADINGS[@]}")"
	tail -n +2 /tmp/out | tr ';' ' ' | expect_traffic 100 "${PORTS[@]}"
}

# json_rows PREFIX: of the lines that are exactly such an object. Others have no figures.
json_rows() {
	local pattern="^{$1\"port\" : \"\\([^\"]*\\)\"" heading

	for heading in "${HEADINGS[@]}"; do
		pattern+=", \"$heading\" : \"\\([0-9]*\\)\""
	done
	if [[ $(</tmp/out) != '{'* ]]; then
		result "it is not JSON" >&2
		fail "$(</tmp/out)"
	fi
	sed "s/$pattern}\$/\\1 \\2 \\3 \\4 \\5/" /tmp/out >/tmp/rows
}

json() {
	parsable -j -- sleep 100
	json_rows ""
	expect_traffic 100 "${PORTS[@]}" </tmp/rows
}

json_interval() {
	parsable -j -I 100000 --interval-count 2
	json_rows '"interval" : [0-9]*\.[0-9]*, '
	expect_traffic 100 "${PORTS[@]}" "${PORTS[@]}" </tmp/rows
}

# multiplexed [CPU]: another user wants all four counters of the first two PMUs, on
# that CPU's die or else on all.
multiplexed() {
	local pmu groups=() clock

	for pmu in $(expected_ports | sed 's/^S.-//; s/<.*//' | uniq | head -n 2); do
		echo 1000 >"/sys/devices/$pmu/perf_event_mux_interval_ms"
		clock=$pmu/event=1/
		groups+=(-e "{$clock,$clock,$clock,$clock}")
	done
	perf stat -a ${1:+-C "$1"} "${groups[@]}" -o /tmp/rival perf iostat -o /tmp/out -- sleep 100
	grep -q '([345][0-9]\.[0-9]*%)' /tmp/rival || fail "it had the counters to itself: $(</tmp/rival)"
	table_rows | expect_traffic 100 "${PORTS[@]}"
}

# Only the ports of the PMUs that were shared have a mark.
marked() {
	multiplexed ""
	expect_eq "the marked ports" "$(table_rows | grep -c '([3-6][0-9]\.[0-9]*%)$')" \
		"$(expected_ports | grep -cFf <(expected_ports | sed 's/^S.-//; s/<.*/</' | uniq | head -n 2))"
	expect_eq "the marks" "$(grep -c % /tmp/out)" "$(table_rows | grep -c '([3-6][0-9]\.[0-9]*%)$')"
}

# The owner of die 1 changes, and then the die has no CPU.
hotplug() {
	set_online 0 2
	plain
	set_online 0 3
	list
	iostat -- sleep 100
	expect_eq "the warnings" "$(grep -c 'No CPU to count' /tmp/out)" "$(ports_of_die 1 | wc -l)"
	# shellcheck disable=SC2046
	table_rows | expect_traffic 100 $(ports_of_die 0)
	set_online 1 2 3
	plain
}

# The ports that perf as released lists on this kernel
stock_perf() {
	expect_ports "$(perf-stock iostat list 2>&1)"
}

# left_out PORT...: these, and no others, are named as such.
left_out() {
	local how

	for how in list "-- true"; do
		# shellcheck disable=SC2086
		iostat $how
		expect_eq "the ports that are left out" \
			"$(grep -i 'left out' /tmp/out | grep -oE '[0-9a-f]{4}:[0-9a-f]{2}' | sort | xargs)" "$*"
	done
}

# The kernel has booted with maxcpus=2.
late_die() {
	set_online 1 2 3
	map
	plain
}

# Each socket's clock runs at 1 GHz.
both_dies_count() {
	local count

	count=$(perf stat -a -x, -e uncore_iio_1/event=1/ sleep 10 2>&1 | cut -d, -f1)
	result "$(((count + 100000000) / 200000000))% of the two sockets' count"
	expect_near "the count" "$count" 20000000000 1
}

late_die_counts() {
	set_online 1 2 3
	both_dies_count
}

after_suspend() {
	echo mem >/sys/power/state
	both_dies_count
}

# Without the inbound reads, if they are no more than commands and their lists of pages
drive_rows() {
	table_rows | awk '{ if ($2 <= 1) print $1, $3, $4, $5; else print }'
}

# drive PORT: the board has no steady traffic.
drive() {
	local read=(dd if=/dev/nvme0n1 of=/dev/null bs=1M count=64 iflag=direct status=none)
	local name before address

	wait_until test -b /dev/nvme0n1
	address=$(</sys/class/nvme/nvme0/address)
	before=$(ledger "iio.$1.in_write.all")
	for name in nvme0n1 /dev/nvme0n1 "$address" "${address#*:}" "${address%:*}"; do
		iostat "$name" -- "${read[@]}"
		expect_eq "the figures for $name" "$(drive_rows | xargs)" "$1 64 0 0"
	done
	expect_near "the model's count" $(($(ledger "iio.$1.in_write.all") - before)) $((5 * 64 << 20)) 1
	result "64 MB of inbound writes on $1"

	iostat -- "${read[@]}"
	expect_eq "the ports with traffic" "$(drive_rows | grep -v ' 0 0 0$' | xargs)" "$1 64 0 0"
	iostat list -v
	grep -A 3 -F "<$1>" /tmp/out | grep "$address.*nvme0n1"
}

drive_selftest() {
	wait_until test -b /dev/nvme0n1
	/opt/kselftest/intel_uncore/iio_drive_test | tee /tmp/out
	grep -q 'Totals: pass:1 fail:0' /tmp/out
}

perf_test() { perf_test_passes iostat; }

USUAL=(map list plain chosen last_die interval csv json json_interval marked)

# Among the arguments, "usual" stands for all of those.
[ "${1:-}" != usual ] || SCRIPT_ARGUMENTS=("${USUAL[@]}" "${@:2}")
run_cases "${USUAL[@]}"
