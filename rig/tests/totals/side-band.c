// SPDX-License-Identifier: GPL-2.0
/* An uncore event that asks for side-band records gets those of the CPU to which it has moved. */

#include <sys/prctl.h>
#include <unistd.h>

#include "cpu.h"
#include "event.h"
#include "owner.h"
#include "tap.h"
#include "target.h"

/* The bytes that the ring gains when this task renames itself on @cpu */
static __u64 rename_on(int cpu, const struct perf_event_mmap_page *ring)
{
	__u64 before;

	run_on(cpu);
	before = ring->data_head;
	prctl(PR_SET_NAME, "renamed");
	return ring->data_head - before;
}

static void follows(int index)
{
	/* A header, two ids and the name */
	const __u64 size = sizeof(struct perf_event_header) + 2 * sizeof(__u32) + sizeof("renamed");
	const struct target *unit = movable[index];
	struct perf_event_attr attr = target_attr(unit);
	struct perf_event_mmap_page *ring;
	int first = last_owner(unit), fd;

	attr.comm = true;
	attr.disabled = false;
	fd = event_open(&attr, first, -1);
	ring = event_ring(fd);
	expect_eq(rename_on(first, ring), size, "the bytes on its first CPU");

	stay_away();
	cycle_cpu(first);
	expect_eq(rename_on(last_owner(unit), ring), size, "the bytes on its new CPU");
	expect_eq(rename_on(first, ring), 0, "the bytes on the CPU that it has left");
	close(fd);
}

int main(int argc, char **argv)
{
	static const struct tap_case cases[] = { { "follows", follows, 0 }, {} };

	find_movable();
	return run_on_each_pmu(cases, argv);
}
