// SPDX-License-Identifier: GPL-2.0
/* What pseudo_lock_measure says, against the region's size and the ledger */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core_event.h"
#include "event.h"
#include "ledger.h"
#include "lines.h"
#include "region.h"
#include "tap.h"
#include "task.h"

#define COUNTERS		4
#define MISC_FEATURE_CONTROL	0x1a4

/* The region has been found whole each time, or else has been found evicted. */
static void expect_file(struct residency last, int measurements, bool evicted)
{
	size_t lost = evicted ? region_lines : 0;
	char expected[256];
	int length;

	length = sprintf(expected, "level=%d hits=%llu misses=%llu lines=%zu ",
			 cache.level, last.hits, last.misses, region_lines);
	sprintf(expected + length, "total_misses=%zu state=%s measurements=%d max_misses=%zu\n",
		lost, evicted ? "evicted" : "locked", measurements, lost);
	expect_text(read_text(MEASURE), expected, "the result");
}

static void expect_refusal(int level, int expected)
{
	char *event;
	int error;

	start_trace();
	error = try_measure(level);
	event = strstr(take_trace(), "hits=");
	if (error)
		result("%s", strerrorname_np(error));
	else if (event)
		result("it succeeds, and traces %s", strtok(event, "\n"));
	else
		result("it succeeds, and traces nothing");
	expect_errno(error, expected, "measuring");
	expect_eq(!!event, 0, "the number of traced results");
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

static void too_large(int kib)
{
	set_up();
	reserve(kib);
	make_setup_group(GROUP);
	expect_errno(try_lock(), E2BIG, "locking");
	region_lines = (1 << 20) / LINE_SIZE;
	expect_lockable();
}

static void read_result(int kib)
{
	struct residency traced;
	int fd;

	lock_region(kib);
	fd = open(MEASURE, O_RDONLY);
	if (fd < 0 || read(fd, &traced, 1) < 0) {
		result("%s", strerrorname_np(errno));
		exit(1);
	}
	close(fd);
	expect_text(read_text(MEASURE), "", "the result before any measurement");

	traced = measure();
	expect_file(traced, 1, false);
	expect_errno(try_measure(5 - cache.level), EOPNOTSUPP, "measuring the other level");
	expect_file(traced, 1, false);
	result("`%s`", strtok(read_text(MEASURE), "\n"));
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

static void latency_summary(int kib)
{
	unsigned long samples = 0, sum = 0, min = -1, max = 0;
	char expected[256], *next;

	lock_region(kib);
	start_trace();
	expect_errno(try_measure(1), 0, "measuring");
	for (next = take_trace(); (next = strstr(next, "latency=")); samples++) {
		unsigned long cycles = strtoul(next + strlen("latency="), &next, 10);

		sum += cycles;
		min = cycles < min ? cycles : min;
		max = cycles > max ? cycles : max;
	}

	expect_eq(samples, 2 * region_lines, "the traced samples");
	snprintf(expected, sizeof(expected),
		 "level=1 samples=%lu min=%lu mean=%lu max=%lu total_misses=0 %s\n",
		 samples, min, (sum + samples / 2) / samples, max,
		 "state=locked measurements=0 max_misses=0");
	expect_text(read_text(MEASURE), expected, "the result");
}

static void other_level(int kib)
{
	lock_region(kib);
	expect_refusal(5 - cache.level, EOPNOTSUPP);
}

static void bad_input(int kib)
{
	static const char * const bad[] = {
		"0", "4", "-1", "\n", " ", "two", "1 1", "1x", "0x1", "1.0", "1\n1\n", "4294967297",
		"99999999999999999999999",
	};
	static const char * const good[] = { "1", "1\n", " 1 ", "01", "+1", "1\r\n" };

	lock_region(kib);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		expect_errno(try_write(MEASURE, "%s", bad[i]), EINVAL, bad[i]);
	expect_text(read_text(MEASURE), "", "the result");
	for (size_t i = 0; i < ARRAY_SIZE(good); i++)
		expect_errno(try_write(MEASURE, "%s", good[i]), 0, good[i]);
}

/* As programs that were written for stock may do */
static void pwrite_and_append(int kib)
{
	FILE *file;

	lock_region(kib);
	file = fopen(MEASURE, "a");
	if (!file || pwrite(fileno(file), "1", 2, 0) != 2 || fputs("1\n", file) < 0 || fclose(file))
		err(1, MEASURE);
}

static void trailing_junk(int kib)
{
	int error;

	lock_region(kib);
	error = try_write(MEASURE, "%031djunk\n", 1);
	result("%s", error ? strerrorname_np(error) : "it measures");
	expect_errno(error, EINVAL, "the write");
}

static void counters_taken(int pinned)
{
	int fd[COUNTERS];

	lock_region(SMALLEST);
	for (int i = 0; i < pinned; i++)
		fd[i] = core_event(REFERENCES, -1, REGION_CPU, PINNED);
	expect_refusal(cache.level, EBUSY);
	expect_errno(try_measure(1), 0, "measuring latency, which needs no counter");

	for (int i = 0; i < pinned; i++) {
		expect_range(event_read(fd[i]), region_lines, UINT64_MAX, "the pinned count");
		close(fd[i]);
	}
	expect_errno(try_measure(cache.level), 0, "measuring once the counters are free");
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

static int spin(void)
{
	while (getppid())
		;
	return 0;
}

static void beside_a_pinned_task(int measurements)
{
	int fd[COUNTERS], dead = 0;
	__u64 count;
	pid_t task;

	lock_region(SMALLEST);
	run_on(REGION_CPU);
	task = spawn(spin);
	run_on(0);
	for (int i = 0; i < COUNTERS; i++)
		fd[i] = core_event(REFERENCES, task, -1, PINNED);
	for (int i = 0; i < measurements; i++)
		expect_errno(try_measure(cache.level), 0, "measuring");

	/* A pinned event that has lost its counter reads as end-of-file. */
	for (int i = 0; i < COUNTERS; i++)
		dead += !read(fd[i], &count, sizeof(count));
	kill(task, SIGKILL);
	waitpid(task, NULL, 0);
	result("%d of its %d events stop for good", dead, COUNTERS);
	exit(dead);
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
		{ "read_result", read_result, 256 },
		{ "evicted", evicted, 256 },
		{ "evicted smallest", evicted, SMALLEST },
		{ "evicted largest", evicted, LARGEST },
		{ "eviction_is_remembered", eviction_is_remembered, 256 },
		{ "mapped", mapped, 256 },
		{ "just_used", just_used, 1024 },
		{ "other_level", other_level, SMALLEST },
		{ "counters_taken", counters_taken, COUNTERS },
		{ "counters_taken but one", counters_taken, COUNTERS - 1 },
		{ "beside_pinned 1", beside_pinned, 1 },
		{ "beside_pinned 2", beside_pinned, 2 },
		{ "beside_flexible", beside_flexible, SMALLEST },
		{ "prefetchers one off", prefetchers_restored, 4 },
		{ "prefetchers", prefetchers_restored, 0 },
		{}
	};
	/* These need no cache, so they can run with watch=off. */
	static const struct tap_case unwatched[] = {
		{ "latency", latency_summary, SMALLEST },
		{ "other_level", other_level, SMALLEST },
		{ "bad_input", bad_input, SMALLEST },
		{ "pwrite_and_append", pwrite_and_append, SMALLEST },
		{ "trailing_junk", trailing_junk, SMALLEST },
		{ "beside_a_pinned_task", beside_a_pinned_task, 20 },
		{}
	};
	/* With 1 MiB in each way */
	static const struct tap_case large[] = {
		{ "resident smallest", resident, SMALLEST },
		{ "resident 3 MiB", resident, 3 << 10 },
		{ "too_large", too_large, 5 << 10 },
		{}
	};

	if (argv[1] && !strcmp(argv[1], "--large"))
		return tap_run(large, argv + 1);
	if (argv[1] && !strcmp(argv[1], "--unwatched"))
		return tap_run(unwatched, argv + 1);
	return tap_run(cases, argv);
}
