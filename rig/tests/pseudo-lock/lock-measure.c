// SPDX-License-Identifier: GPL-2.0
/* What pseudo_lock_measure says, against the region's size and the ledger */

#include <err.h>
#include <errno.h>
#include <stdint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core_event.h"
#include "cpu.h"
#include "event.h"
#include "file.h"
#include "ledger.h"
#include "lines.h"
#include "region.h"
#include "tap.h"

#define COUNTERS		4
#define MISC_FEATURE_CONTROL	0x1a4

/* The region has been found whole each time, or else has been found evicted. */
static void expect_file(struct residency last, int measurements, bool evicted)
{
	size_t lost = evicted ? region_lines : 0;
	static size_t sum;
	char expected[256];
	int length;

	/* Without a state, the total is that of all measurements. */
	sum = last.misses + (measurements > 1 ? sum : 0);
	length = sprintf(expected, "level=%d hits=%llu misses=%llu lines=%zu total_misses=%zu",
			 cache.level, last.hits, last.misses, region_lines, HAS_STATE ? lost : sum);
	if (HAS_STATE)
		length += sprintf(expected + length, " state=%s measurements=%d max_misses=%zu",
				  evicted ? "evicted" : "locked", measurements, lost);
	sprintf(expected + length, "\n");
	expect_text(read_text(MEASURE), expected, "the result");
}

/* Stock's region is not locked, but its counters must tell cold lines from warm ones. */
static void cold_then_warm(int kib)
{
	lock_region(kib);
	cycle_cpu(OTHER_CPU);
	expect_range(measure().misses, region_lines, region_lines + 8, "the cold misses");
	expect_range(measure().hits, region_lines / 2, region_lines + 8, "the warm hits");
}

/* The largest region also pushes out whatever else the measuring loop uses. */
static void no_misses_of_its_own(int kib)
{
	lock_region(kib);
	cycle_cpu(OTHER_CPU);
	expect_eq(measure().misses, region_lines, "the misses");
}

static void resident(int kib)
{
	lock_region(kib);
	for (int i = 0; i < 2; i++) {
		thrash();
		expect_resident();
	}
}

/*
 * Whether a stray miss costs the region a line depends on when it comes, and so on where the
 * linker has put the locking code. The ledger shows it in any case.
 */
static void nothing_else_in_its_ways(int kib)
{
	char *before = ledger_snapshot();

	lock_region(kib);
	expect_eq(ledger_moved(before, ledger_snapshot(), "cache.misses.[1-9]*"), region_lines,
		  "the misses outside the default group");
}

static void evicted(int kib)
{
	struct residency traced;

	lock_region(kib);
	cycle_cpu(OTHER_CPU);
	traced = measure();
	expect_eq(traced.misses, region_lines, "the misses after WBINVD");
	expect_range(traced.hits, 0, EXTRA_HITS, "the hits after WBINVD");
	expect_file(traced, 1, true);

	/* The region is in the wrong ways now, and other tasks can evict it. */
	thrash();
	traced = measure();
	expect_range(traced.misses, region_lines * 9 / 10, region_lines, "the later misses");
	expect_file(traced, 2, true);

	rmdir(GROUP);
	lock_region(kib);
	expect_errno(measure_latency(), 0, "measuring latency, which is not counted");
	thrash();
	expect_file(measure(), 1, false);
}

static void eviction_is_remembered(int kib)
{
	struct residency traced;

	lock_region(kib);
	cycle_cpu(OTHER_CPU);
	measure();
	traced = measure();
	expect_range(traced.misses, 0, region_lines / 10, "the second measurement's misses");
	expect_file(traced, 2, true);
}

static char *lock_and_map(int kib)
{
	char *memory;
	int fd;

	lock_region(kib);
	fd = open_device();
	memory = map_region(fd);
	close(fd);
	if (memory == MAP_FAILED)
		err(1, "cannot map the region");
	return memory;
}

static void mapped(int kib)
{
	char *memory = lock_and_map(kib);
	struct load_counts counts;

	thrash();

	/* These events also count this program's own code and stack. */
	run_on(REGION_CPU);
	counts = count_loads(memory, region_lines);
	munmap(memory, region_lines * LINE_SIZE);
	result("%llu misses in %zu lines", counts.misses, region_lines);
	expect_range(counts.references, region_lines, region_lines + 32, "the references");
	expect_range(counts.misses, 0, 16, "the misses");
}

/* Lines that are still in the CPU's own cache are neither hits nor misses. */
static void just_used(int lines)
{
	char *memory = lock_and_map(SMALLEST);
	struct residency traced;

	/* The first event in a while takes much more work to create. */
	measure();
	run_on(REGION_CPU);
	lines_touch(memory, lines);
	run_on(0);
	traced = measure();
	munmap(memory, region_lines * LINE_SIZE);
	expect_eq(traced.misses, 0, "the misses");
	expect_range(traced.hits, region_lines - lines, region_lines - 1, "the hits");
}

/* The pinned events get the first counters, and lose nothing. */
static void beside_pinned(int pinned)
{
	char *before, *after, name[32];
	int fd[COUNTERS];

	lock_region(SMALLEST);
	before = ledger_snapshot();
	for (int i = 0; i < pinned; i++)
		fd[i] = core_event(i ? MISSES : REFERENCES, -1, REGION_CPU, PINNED);
	thrash();
	expect_resident();

	for (int i = 0; i < pinned; i++)
		event_ioctl(fd[i], PERF_EVENT_IOC_DISABLE);
	after = ledger_snapshot();
	for (int i = 0; i < pinned; i++) {
		snprintf(name, sizeof(name), "pmu.enabled.%d.%d", REGION_CPU, i);
		expect_eq(event_read(fd[i]), ledger_moved(before, after, name), "event %d", i);
	}
	for (int i = pinned; i < pinned + 2; i++) {
		snprintf(name, sizeof(name), "pmu.rdpmc.%d.%d", REGION_CPU, i);
		expect_range(ledger_moved(before, after, name), 2, UINT64_MAX, "%s", name);
	}
}

static void beside_flexible(int kib)
{
	__u64 counts[COUNTERS];
	int fd[COUNTERS];

	lock_region(kib);
	for (int i = 0; i < COUNTERS; i++)
		fd[i] = core_event(REFERENCES, -1, REGION_CPU, 0);
	expect_resident();

	for (int i = 0; i < COUNTERS; i++)
		counts[i] = event_read(fd[i]);
	thrash();
	for (int i = 0; i < COUNTERS; i++)
		expect_range(event_read(fd[i]) - counts[i], cache.size / LINE_SIZE, UINT64_MAX,
			     "what event %d counts afterwards", i);
}

static void expect_prefetchers(__u64 expected, const char *when)
{
	expect_eq(read_msr(REGION_CPU, MISC_FEATURE_CONTROL), expected,
		  "the prefetch control after %s", when);
}

static void prefetchers_restored(int disabled)
{
	char *before;

	write_msr(REGION_CPU, MISC_FEATURE_CONTROL, disabled);
	lock_region(SMALLEST);
	expect_prefetchers(disabled, "locking");

	for (int level = 1; level <= 3; level++) {
		bool possible = level == 1 || level == cache.level;

		before = ledger_snapshot();
		expect_errno(try_measure(level), possible ? 0 : EOPNOTSUPP, "measuring");
		if (possible)
			expect_range(ledger_moved(before, ledger_snapshot(), "unprefetched.hits.2"),
				     region_lines, UINT64_MAX, "the loads without prefetchers");
		expect_prefetchers(disabled, "measuring");
	}

	for (int i = 0; i < COUNTERS; i++)
		core_event(REFERENCES, -1, REGION_CPU, PINNED);
	expect_errno(try_measure(cache.level), EBUSY, "measuring");
	expect_prefetchers(disabled, "a failure");
}

int main(int argc, char **argv)
{
	static const struct tap_case cases[] = {
		{ "cold_then_warm", cold_then_warm, SMALLEST },
		{ "no_misses_of_its_own", no_misses_of_its_own, LARGEST },
		{ "resident", resident, 256 },
		{ "resident smallest", resident, SMALLEST },
		{ "resident largest", resident, LARGEST },
		{ "nothing_else_in_its_ways", nothing_else_in_its_ways, SMALLEST },
		{ "evicted", evicted, 256 },
		{ "evicted smallest", evicted, SMALLEST },
		{ "evicted largest", evicted, LARGEST },
		{ "eviction_is_remembered", eviction_is_remembered, 256 },
		{ "mapped", mapped, 256 },
		{ "just_used", just_used, 1024 },
		{ "beside_pinned 1", beside_pinned, 1 },
		{ "beside_pinned 2", beside_pinned, 2 },
		{ "beside_flexible", beside_flexible, SMALLEST },
		{ "prefetchers one off", prefetchers_restored, 4 },
		{ "prefetchers", prefetchers_restored, 0 },
		{}
	};
	/* With 1 MiB in each way */
	static const struct tap_case large[] = {
		{ "resident smallest", resident, SMALLEST },
		{ "resident 3 MiB", resident, 3 << 10 },
		{}
	};

	if (argv[1] && !strcmp(argv[1], "--large"))
		return tap_run(large, argv + 1);
	return tap_run(cases, argv);
}
