// SPDX-License-Identifier: GPL-2.0
/* What pseudo_lock_measure refuses, what it reports, and what it must leave alone */

#include "pseudo_lock.h"

#include <linux/perf_event.h>

#define MAX_COUNTERS	32

/* A region that is not locked misses on nearly every line. */
#define MAX_MISS_PERCENT	25

/* The counters also see a few instruction fetches and page walks. */
#define MARGIN_PERCENT		5

struct residency {
	unsigned long hits, misses;
	int cpu;
};

static unsigned long region_size(void)
{
	return cache.size / cache.ways;
}

static unsigned long region_lines(void)
{
	return region_size() / cache_value(cache.home, "coherency_line_size");
}

static void lock_and_trace(struct __test_metadata *_metadata)
{
	if (mkdir(TRACE, 0700) && errno != EEXIST)
		SKIP(_exit(0), "Cannot make " TRACE ": %s", strerror(errno));
	ASSERT_EQ(0, put(TRACE "/events/resctrl/enable", "1"));
	ASSERT_EQ(0, lock());
}

/* Returns whether a result has been traced since the last call. */
static bool take_trace(struct residency *traced)
{
	FILE *trace = fopen(TRACE "/trace", "r");
	bool found = false;
	char line[256];

	while (trace && fgets(line, sizeof(line), trace)) {
		char *event = strstr(line, format("pseudo_lock_l%d: ", cache.level));

		if (event && sscanf(event, "%*s hits=%lu miss=%lu",
				    &traced->hits, &traced->misses) == 2) {
			traced->cpu = atoi(strchr(line, '[') + 1);
			found = true;
		}
	}
	if (trace)
		fclose(trace);
	close(open(TRACE "/trace", O_WRONLY | O_TRUNC));
	return found;
}

static int measure_residency(void)
{
	return measure(cache.level);
}

static void expect_refusal(struct __test_metadata *_metadata, int level, int expected)
{
	int error = measure(level);
	struct residency traced;
	bool found = take_trace(&traced);

	ASSERT_TRUE(error == expected && !found)
		TH_LOG("%s, and traces %s", outcome(error),
		       found ? format("hits=%lu miss=%lu", traced.hits, traced.misses) : "nothing");
}

/* More keys may follow. */
static void expect_result(struct __test_metadata *_metadata, const char *expected)
{
	char *text = get(MEASURE);
	size_t len = strlen(expected);

	if (strlen(text) > len && text[len] == ' ')
		text[len] = '\0';
	ASSERT_STREQ(expected, text);
}

TEST_F(region, stays_in_cache)
{
	unsigned long lines = region_lines();
	size_t size = 4 * cache.size;
	struct residency traced;
	char *memory;

	lock_and_trace(_metadata);

	/* On the CPU that measures, so that its smaller caches serve no line either */
	ASSERT_EQ(0, run_on(cache.cpu));
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, memory);
	for (size_t i = 0, step = region_size() / lines; i < size; i += step)
		memory[i] = 1;

	ASSERT_EQ(0, measure_residency());
	ASSERT_TRUE(take_trace(&traced));
	ASSERT_LE(traced.misses * 100, lines * MAX_MISS_PERCENT)
		TH_LOG("%lu misses in %lu lines", traced.misses, lines);
	ASSERT_LE(labs((long)(traced.hits + traced.misses - lines)) * 100, lines * MARGIN_PERCENT)
		TH_LOG("%lu hits and %lu misses in %lu lines", traced.hits, traced.misses, lines);
}

TEST_F(region, read_result)
{
	struct residency traced;
	unsigned long total = 0;
	char expected[256];
	int error, fd;

	lock_and_trace(_metadata);
	error = try_read(MEASURE);
	ASSERT_EQ(0, error)
		TH_LOG("%s", strerror(error));
	ASSERT_STREQ("", get(MEASURE));

	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, measure_residency());
		ASSERT_TRUE(take_trace(&traced));
		total += traced.misses;
		sprintf(expected, "level=%d hits=%lu misses=%lu lines=%lu total_misses=%lu",
			cache.level, traced.hits, traced.misses, region_lines(), total);
		expect_result(_metadata, expected);
	}

	/* A failure leaves the last result. */
	ASSERT_EQ(EOPNOTSUPP, measure(cache.level == 2 ? 3 : 2));
	expect_result(_metadata, expected);

	fd = open(MEASURE, O_RDONLY);
	ASSERT_EQ(0, remove_group());
	ASSERT_EQ(EIO, read(fd, expected, 1) < 0 ? errno : 0);
}

TEST_F(region, latency)
{
	unsigned long samples = 0, sum = 0, min = -1, max = 0;
	char line[256];
	FILE *trace;

	/* There is a sample for each 32 bytes, and it takes less than that to trace. */
	lock_and_trace(_metadata);
	ASSERT_EQ(0, put(format(TRACE "/per_cpu/cpu%d/buffer_size_kb", cache.cpu),
			 format("%lu", region_size() / 1024)));
	ASSERT_EQ(0, measure_latency());

	trace = fopen(TRACE "/trace", "r");
	ASSERT_NE(NULL, trace);
	while (fgets(line, sizeof(line), trace)) {
		char *value = strstr(line, "latency=");
		unsigned long cycles;

		if (!value)
			continue;
		cycles = strtoul(value + strlen("latency="), NULL, 10);
		samples++;
		sum += cycles;
		min = cycles < min ? cycles : min;
		max = cycles > max ? cycles : max;
	}

	ASSERT_EQ(region_size() / 32, samples);
	expect_result(_metadata, format("level=1 samples=%lu min=%lu mean=%lu max=%lu %s", samples,
					min, (sum + samples / 2) / samples, max, "total_misses=0"));
}

TEST_F(region, other_level)
{
	lock_and_trace(_metadata);
	expect_refusal(_metadata, cache.level == 2 ? 3 : 2, EOPNOTSUPP);
}

TEST_F(region, bad_input)
{
	static const char * const bad[] = {
		"0", "4", "-1", "\n", " ", "two", "1 1", "1x", "0x1", "1.0", "1\n1\n", "4294967297",
		"99999999999999999999999",
	};
	static const char * const good[] = { "1", "1\n", " 1 ", "01", "+1", "1\r\n" };

	ASSERT_EQ(0, lock());
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ASSERT_EQ(EINVAL, put(MEASURE, bad[i]))
			TH_LOG("'%s' does not give EINVAL", bad[i]);
	}
	ASSERT_STREQ("", get(MEASURE));
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		ASSERT_EQ(0, put(MEASURE, good[i]))
			TH_LOG("'%s' is refused", good[i]);
	}
}

TEST_F(region, trailing_junk)
{
	int error;

	ASSERT_EQ(0, lock());
	error = put(MEASURE, format("%031djunk\n", 1));
	ASSERT_EQ(EINVAL, error)
		TH_LOG("%s", error ? strerror(error) : "it measures");
}

/* As programs may do that were written for a file that could not be read */
TEST_F(region, pwrite_and_append)
{
	FILE *file;

	ASSERT_EQ(0, lock());
	file = fopen(MEASURE, "a");
	ASSERT_NE(NULL, file);
	ASSERT_EQ(2, pwrite(fileno(file), "1", 2, 0));
	ASSERT_LE(0, fputs("1\n", file));
	ASSERT_EQ(0, fclose(file));
}

/* No fixed counter can take this event. */
static int open_pinned(struct __test_metadata *_metadata, pid_t pid, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CACHE_REFERENCES,
		.pinned = 1,
	};
	int fd = syscall(__NR_perf_event_open, &attr, pid, cpu, -1, 0);

	if (fd < 0)
		SKIP(_exit(0), "Cannot count cache references: %s", strerror(errno));
	return fd;
}

/* A pinned event that has found no counter reads as end-of-file. */
static bool has_counter(int fd)
{
	__u64 count;

	return read(fd, &count, sizeof(count)) > 0;
}

/* Returns how many were free on the region's CPU. */
static int take_counters(struct __test_metadata *_metadata, int *fds)
{
	int count;

	for (count = 0; count < MAX_COUNTERS; count++) {
		fds[count] = open_pinned(_metadata, -1, cache.cpu);
		if (!has_counter(fds[count])) {
			close(fds[count]);
			break;
		}
	}
	if (count < 2)
		SKIP(_exit(0), "Other pinned events hold the counters");
	return count;
}

TEST_F(region, counters_taken)
{
	int fds[MAX_COUNTERS], count;

	lock_and_trace(_metadata);
	count = take_counters(_metadata, fds);

	/* Residency needs two counters, and latency none. */
	for (int i = 0; i < 2; i++) {
		expect_refusal(_metadata, cache.level, EBUSY);
		for (int j = 0; j < count; j++)
			ASSERT_TRUE(has_counter(fds[j]));
		close(fds[--count]);
	}
	ASSERT_EQ(0, measure_residency());
	take_counters(_metadata, fds);
	ASSERT_EQ(0, measure_latency());
}

TEST_F(region, beside_a_pinned_task)
{
	int fds[MAX_COUNTERS], count, dead = 0;
	pid_t task;

	ASSERT_EQ(0, lock());
	count = take_counters(_metadata, fds);
	for (int i = 0; i < count; i++)
		close(fds[i]);

	task = start_spinner(_metadata);
	for (int i = 0; i < count; i++)
		fds[i] = open_pinned(_metadata, task, -1);
	/* The task has to preempt one of these. */
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(0, measure_residency());

	for (int i = 0; i < count; i++)
		dead += !has_counter(fds[i]);
	stop(task);
	ASSERT_EQ(0, dead)
		TH_LOG("%d of its %d events stop for good", dead, count);
}

static int read_schemata(void)
{
	return try_read(RESCTRL "/schemata");
}

TEST_F(region, resctrl_while_measuring)
{
	pid_t hog, writer;

	ASSERT_EQ(0, lock());
	hog = hog_cpu(_metadata, &self->changes);
	writer = start(measure_latency);
	ASSERT_EQ(0, finish(_metadata, spawn(read_schemata), "the read"));
	stop(hog);
	ASSERT_EQ(0, finish(_metadata, writer, "the measurement"));
}

static int take_cpu_offline(void)
{
	return put(format(CPU "/online", cache.cpu), "0");
}

/* Returns its pid, or 0. */
static pid_t find_hotplug_thread(void)
{
	glob_t names;

	if (glob("/proc/[0-9]*/comm", 0, NULL, &names))
		return 0;
	for (size_t i = 0; i < names.gl_pathc; i++)
		if (!strcmp(get(names.gl_pathv[i]), format("cpuhp/%d", cache.cpu)))
			return atoi(names.gl_pathv[i] + strlen("/proc/"));
	return 0;
}

/*
 * The first per-task event in a while waits for a grace period. If hotplug is one
 * ahead, the measurement wakes up on another CPU, whose result would mean nothing.
 */
TEST_F(region, offline_while_measuring)
{
	pid_t thread = find_hotplug_thread();
	struct residency traced;
	int error = 0;

	borrow_cpu(_metadata, &self->changes, cache.cpu);
	if (CPU_COUNT(&cache.cpus) < 2 || !thread || sched_getscheduler(thread) != SCHED_OTHER)
		SKIP(return, "This needs a shared cache, and an ordinary hotplug thread");
	lock_and_trace(_metadata);

	/* It has to get past the hog. */
	self->changes.boosted = thread;
	ASSERT_EQ(0, set_priority(thread, 2));

	for (int i = 0; i < 10 && !error; i++) {
		pid_t hog, writer;

		sleep(2);
		hog = hog_cpu(_metadata, &self->changes);
		writer = start(measure_residency);
		ASSERT_EQ(0, finish(_metadata, spawn(take_cpu_offline), "hotplug"));
		stop(hog);
		error = finish(_metadata, writer, "the measurement");
		ASSERT_EQ(0, set_online(&self->changes.offline, true));
		ASSERT_FALSE(take_trace(&traced) && traced.cpu != cache.cpu)
			TH_LOG("it measures on CPU %d, not %d", traced.cpu, cache.cpu);
	}
	if (!error)
		SKIP(return, "Each measurement ended before its CPU went offline");
	ASSERT_EQ(EAGAIN, error);
	ASSERT_EQ(0, measure_residency());
}

TEST_HARNESS_MAIN
