// SPDX-License-Identifier: GPL-2.0
/* The leader's sample reads the group, from a tracepoint inside the driver's read. */

#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event.h"
#include "nested.h"
#include "sys.h"
#include "tap.h"

void expect_exact_when_nested(struct counter *c, const char *tracepoint, int period)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = read_number("/sys/kernel/tracing/events/msr/%s/id", tracepoint),
		.sample_period = period,
		.sample_type = PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_GROUP,
		.disabled = 1,
	};
	int leader = open_event(&attr, c->cpu, -1);
	struct perf_event_mmap_page *ring;

	ring = mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, leader, 0);
	if (ring == MAP_FAILED)
		err(1, "cannot map the ring buffer");
	/* The ledger's record of such a counter begins when it is first read. */
	if (c->free_running)
		event_ioctl(leader, PERF_EVENT_IOC_ENABLE);
	counter_open(c, leader);
	event_ioctl(leader, PERF_EVENT_IOC_ENABLE);
	pause_for(HOUR);
	expect_range(ring->data_head, 1, -1, "the size of the samples");
	counter_finish(c, 99);
}
