// SPDX-License-Identifier: GPL-2.0
/*
 * Tests for the L3 and UMC PMUs of AMD processors, as root. No overflow can be
 * waited for, so they check that an event goes on counting, and only upwards,
 * through whatever stops and starts it.
 */
#define _GNU_SOURCE

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest_harness.h"

#define PMUS		"/sys/bus/event_source/devices"
#define CPUS		"/sys/devices/system/cpu"
#define MAX_SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"

/* More than any of these PMUs has counters */
#define TOO_MANY	12

/* No event comes near this in a test, and a misread counter is far above it. */
#define MAX_COUNT	0x100000000000ULL

/* Larger than an L2 */
#define BUFFER_SIZE	(8 << 20)

/* The number with which a file begins, or -1 */
static long read_number(const char *dir, const char *name)
{
	char path[PATH_MAX];
	long number = -1;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	file = fopen(path, "r");
	if (file) {
		if (fscanf(file, "%ld", &number) != 1)
			number = -1;
		fclose(file);
	}
	return number;
}

static int set_max_sample_rate(long rate)
{
	FILE *file = fopen(MAX_SAMPLE_RATE, "w");

	if (!file)
		return -1;
	fprintf(file, "%ld\n", rate);
	return fclose(file);
}

static int open_event(struct perf_event_attr *attr, int cpu, int group)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, -1, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

/* An error gives a count that no test accepts. */
static __u64 read_count(int fd)
{
	__u64 count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : ~0ULL;
}

static long now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

FIXTURE(uncore) {
	struct perf_event_attr attr;
	long max_sample_rate;
	char *buffer;
	int cpu;
};

FIXTURE_VARIANT(uncore) {
	const char *pmu;
	__u64 config;
};

/* All lookups */
FIXTURE_VARIANT_ADD(uncore, l3) { PMUS "/amd_l3", 0xff04 };
/* The memory clock */
FIXTURE_VARIANT_ADD(uncore, umc) { PMUS "/amd_umc_0", 0x00 };

FIXTURE_SETUP(uncore)
{
	long type = read_number(variant->pmu, "type");
	cpu_set_t set;

	if (type < 0)
		SKIP(return, "there is no %s", variant->pmu);
	if (geteuid())
		SKIP(return, "needs root");

	self->attr = (struct perf_event_attr) { .type = type, .config = variant->config };
	self->cpu = read_number(variant->pmu, "cpumask");
	CPU_ZERO(&set);
	CPU_SET(self->cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		SKIP(return, "cannot run on CPU %d", self->cpu);

	self->buffer = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	ASSERT_NE(self->buffer, MAP_FAILED);
}

FIXTURE_TEARDOWN(uncore)
{
	if (self->max_sample_rate > 0)
		EXPECT_EQ(set_max_sample_rate(self->max_sample_rate), 0);
}

/* Keep this CPU and its L3 busy for ten ticks at least. */
static void work(char *buffer)
{
	long end = now_ms() + 100;

	do {
		for (int i = 0; i < BUFFER_SIZE; i += 64)
			__atomic_store_n(&buffer[i], 1, __ATOMIC_RELAXED);
	} while (now_ms() < end);
}

static void expect_progress(struct __test_metadata *_metadata, char *buffer, int fd)
{
	__u64 before = read_count(fd), after;

	work(buffer);
	after = read_count(fd);
	EXPECT_GT(after, before);
	EXPECT_LT(after, MAX_COUNT);
}

TEST_F(uncore, disable_and_enable)
{
	int fd = open_event(&self->attr, self->cpu, -1);
	__u64 count;

	ASSERT_GE(fd, 0);
	for (int i = 0; i < 3; i++) {
		expect_progress(_metadata, self->buffer, fd);

		ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0), 0);
		count = read_count(fd);
		work(self->buffer);
		EXPECT_EQ(read_count(fd), count);

		ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), 0);
		EXPECT_GE(read_count(fd), count);
	}
}

/* Each event runs on several counters, and must take over none of their values. */
TEST_F(uncore, multiplexing)
{
	int whole, fds[TOO_MANY];

	self->attr.pinned = 1;
	whole = open_event(&self->attr, self->cpu, -1);
	ASSERT_GE(whole, 0);

	self->attr.pinned = 0;
	for (int i = 0; i < TOO_MANY; i++) {
		fds[i] = open_event(&self->attr, self->cpu, -1);
		ASSERT_GE(fds[i], 0);
	}
	for (int i = 0; i < 5; i++)
		work(self->buffer);

	for (int i = 0; i < TOO_MANY; i++) {
		__u64 count = read_count(fds[i]);

		EXPECT_GT(count, 0);
		EXPECT_LT(count, read_count(whole));
	}
}

/* A ring buffer that nobody reads keeps its first records. */
static bool was_throttled(const struct perf_event_mmap_page *ring)
{
	const char *data = (const char *)ring + ring->data_offset;
	const struct perf_event_header *record;
	__u64 head = ring->data_head;

	/* An atomic load of 64 bits would need libatomic on some machines. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	for (__u64 at = 0; at < head; at += record->size) {
		record = (const void *)(data + at);
		if (record->type == PERF_RECORD_THROTTLE)
			return true;
	}
	return false;
}

TEST_F(uncore, throttled_group)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 100000,
		.disabled = 1,
	};
	long rate = read_number("", MAX_SAMPLE_RATE);
	int leader, fd;
	void *ring;

	/* That is a fifth of what the leader wants. */
	if (rate < 0 || set_max_sample_rate(2000))
		SKIP(return, "cannot lower perf_event_max_sample_rate");
	self->max_sample_rate = rate;

	leader = open_event(&clock, self->cpu, -1);
	ASSERT_GE(leader, 0);
	ring = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, leader, 0);
	ASSERT_NE(ring, MAP_FAILED);
	fd = open_event(&self->attr, self->cpu, leader);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(ioctl(leader, PERF_EVENT_IOC_ENABLE, 0), 0);

	for (int i = 0; i < 3; i++)
		expect_progress(_metadata, self->buffer, fd);
	EXPECT_TRUE(was_throttled(ring));
}

static long package_of(long cpu)
{
	char dir[64];

	snprintf(dir, sizeof(dir), CPUS "/cpu%ld", cpu);
	return read_number(dir, "topology/physical_package_id");
}

/* This expects that every socket has memory. */
TEST(every_socket_has_umcs)
{
	cpu_set_t packages;
	glob_t umcs;

	if (glob(PMUS "/amd_umc_*", 0, NULL, &umcs))
		SKIP(return, "there are no UMC PMUs");
	if (geteuid())
		SKIP(return, "needs root");

	CPU_ZERO(&packages);
	for (size_t i = 0; i < umcs.gl_pathc; i++) {
		struct perf_event_attr attr = { .type = read_number(umcs.gl_pathv[i], "type") };
		long cpu = read_number(umcs.gl_pathv[i], "cpumask");
		int fd;

		/* Its socket is offline. */
		if (cpu < 0)
			continue;
		CPU_SET(package_of(cpu), &packages);

		/* A pinned event that gets no counter cannot be read. */
		attr.pinned = 1;
		fd = open_event(&attr, cpu, -1);
		ASSERT_GE(fd, 0);
		EXPECT_LT(read_count(fd), MAX_COUNT)
			TH_LOG("%s has no counter to give", umcs.gl_pathv[i]);
		close(fd);
	}

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		long package = package_of(cpu);

		EXPECT_TRUE(package < 0 || CPU_ISSET(package, &packages))
			TH_LOG("the socket of CPU %ld has no UMC PMU", cpu);
	}
	globfree(&umcs);
}

TEST_HARNESS_MAIN
