// SPDX-License-Identifier: GPL-2.0
/* Counts of one I/O stack against the ledger. */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counter.h"
#include "event.h"
#include "ledger.h"
#include "sys.h"
#include "tap.h"
#include "throttle.h"

static const char *pmu_number, *port;
static int cpu, free_bits;

/* Inbound writes on part 0, in a generic counter or in the free-running one */
static struct counter iio_counter(bool free_running)
{
	struct counter c = { .cpu = cpu, .free_running = free_running };

	if (free_running) {
		c.config = 0x20ff;
		sprintf(c.pmu, "uncore_iio_free_running_%s", pmu_number);
		sprintf(c.source, "iio.%s.bw_in_port0", port);
	} else {
		char *flows;

		sprintf(c.pmu, "uncore_iio_%s", pmu_number);
		sprintf(c.source, "iio.%s.0x83.0x1.0x1", port);
		flows = read_text("/sys/devices/%s/format/fc_mask", c.pmu);
		c.config = 0x183 | 1ULL << 36 | 7ULL << atoi(strchr(flows, ':') + 1);
		free(flows);
	}
	return c;
}

static void plain(int free_running)
{
	struct counter c = iio_counter(free_running);

	counter_open(&c, -1);
	pause_for(5);
	counter_finish(&c, 99);
}

/* The board's rate must be enough for a few wraps. */
static void hour(int free_running)
{
	struct counter c = iio_counter(free_running);
	int bits = free_running ? free_bits : 48;

	counter_open(&c, -1);
	pause_for(HOUR);
	expect_range(counter_rate(&c) * HOUR >> bits, 2, -1, "the wraps");
	counter_finish(&c, 99);
}

static void hotplug(int free_running)
{
	struct counter c = iio_counter(free_running);

	counter_open(&c, -1);
	pause_for(100);
	cycle_cpu(cpu);
	pause_for(900);
	event_ioctl(c.fd, PERF_EVENT_IOC_DISABLE);

	/* A free-running counter goes on during the migration, which no ledger can tell. */
	if (free_running)
		expect_range(event_read(c.fd), counter_ledger(&c, "read") * 0.999,
			     counter_ledger(&c, "read"), "the count");
	else
		expect_count(&c, event_read(c.fd), 99);
}

static void throttle(int unused)
{
	struct counter c = iio_counter(false);

	expect_exact_when_throttled(&c);
}

static void close_throttled(int free_running)
{
	struct counter c = iio_counter(free_running);

	close_while_throttled(&c);
	plain(free_running);
}

static const struct tap_case cases[] = {
	{ "plain generic", plain, false },
	{ "plain free", plain, true },
	{ "hour generic", hour, false },
	{ "hour free", hour, true },
	{ "throttle generic", throttle, false },
	{ "close_throttled generic", close_throttled, false },
	{ "close_throttled free", close_throttled, true },
	{ "hotplug generic", hotplug, false },
	{ "hotplug free", hotplug, true },
	{}
};

int main(int argc, char **argv)
{
	if (argc < 5)
		errx(2, "usage: iio-counts PMU_NUMBER PORT CPU FREE_RUNNING_BITS [CASE]...");
	pmu_number = argv[1];
	port = argv[2];
	cpu = atoi(argv[3]);
	free_bits = atoi(argv[4]);
	return tap_run(cases, argv + 4);
}
