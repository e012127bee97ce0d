#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Intel's pcm-iio, which finds and programs the stacks itself, beside our map. It needs icelake.
# shellcheck source=../iio/lib.sh
. /opt/tests/iio/lib.sh

insmod /lib/modules/intel-uncore.ko

# Each stack that has traffic, as "SOCKET STACK BYTES", by the inbound writes of all its parts
busy_stacks() {
	sed -nE 's/^Socket(.),.*IIO Stack (.) [^,]*,[^,]*,([0-9]+),.*/\1 \2 \3/p' /tmp/pcm |
		awk '{ sum[$1 " " $2] += $3 }
		     END { for (s in sum) if (sum[s]) printf "%s %.0f\n", s, sum[s] }'
}

# No two ports have the same rate.
sees_the_traffic_of_the_mapped_bus() {
	local socket stack bytes bus

	pcm-iio 100 -i=1 -csv -root-port >/tmp/pcm 2>/tmp/out || fail "$(</tmp/out)"
	expect_eq "the stacks" "$(busy_stacks | wc -l)" "$(mapped_ports | wc -l)"
	while read -r socket stack bytes; do
		bus=$(<"/sys/devices/uncore_iio_$stack/die$socket")
		expect_near "the bytes a second of $bus" "$bytes" "$(ledger "iio.$bus.in_write.rate")" 1
	done < <(busy_stacks)
}

run_cases sees_the_traffic_of_the_mapped_bus
