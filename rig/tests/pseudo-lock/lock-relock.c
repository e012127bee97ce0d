// SPDX-License-Identifier: GPL-2.0
/* Locking a region again: beside its users, and when it cannot be done */

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "application.h"
#include "cpu.h"
#include "eviction.h"
#include "file.h"
#include "lines.h"
#include "region.h"
#include "tap.h"
#include "task.h"

#define KIB		256
#define WORKERS_CPUS	"/sys/devices/virtual/workqueue/cpumask"
#define TAKE_OUT	"Cache was offline: take %.*s out of %s again"

static void lock_and_evict(void)
{
	lock_region(KIB);
	cycle_cpu(OTHER_CPU);
	expect_state("evicted");
}

static void expect_relock(void)
{
	expect_errno(try_relock(), 0, "locking again");
	expect_state("locked");
	thrash();
	expect_resident();
}

static void expect_refusal(int error, const char *status)
{
	expect_errno(try_relock(), error, "locking again");
	/* Reading the state must not clear the status. */
	expect_state("evicted");
	expect_last_status(status);
}

static void beside_a_writer(int times)
{
	lock_region(KIB);
	start_application(BUSY);
	for (int i = 1; i <= times; i++) {
		resume_application();
		cycle_cpu(REGION_CPU);
		expect_state("evicted");
		expect_errno(try_relock(), 0, "locking again");
		pause_application();

		expect_state("locked");
		thrash();
		expect_resident();
		expect_content();
		expect_eq(measure_key("total_misses"), i * region_lines, "total_misses");
	}
}

static void beside_a_real_time_task(int cpu)
{
	lock_and_evict();
	hog_cpu(REGION_CPU + cpu);
	expect_errno(finish(spawn(try_relock), "locking again"), 0, "locking again");
	release_cpu();
	thrash();
	expect_resident();
}

static int flush(void)
{
	run_on(1);
	flush_as_a_driver();
	return 0;
}

static void beside_a_flush(int times)
{
	int outcomes[2] = {};

	lock_region(KIB);
	for (int i = 0; i < times; i++) {
		pid_t flusher = spawn(flush);
		bool locked;

		/* So the last attempt ends at about the time of the last flush. */
		while (!waitpid(flusher, NULL, WNOHANG)) {
			int error = try_relock();

			expect_errno(error == EAGAIN ? 0 : error, 0, "locking again");
			outcomes[!!error]++;
		}
		locked = !strcmp(read_text(STATE), "locked\n");
		thrash();
		if (locked)
			expect_resident();
	}
	result("%d relocks worked, and %d were spoilt", outcomes[0], outcomes[1]);
	expect_range(outcomes[1], 1, UINT64_MAX, "the spoilt ones");
}

static int state_file;

static int relock_when_evicted(void)
{
	return state_changes(state_file, 20000) ? try_relock() : ETIMEDOUT;
}

/* It wakes before tasks are frozen, and must not lock a cache that is about to go. */
static void daemon_through_s3(int unused)
{
	char *workers = read_text(WORKERS_CPUS);
	pid_t daemon;

	region_domain = 0;
	lock_region(KIB);
	state_file = watch_state();
	run_at_priority(2);
	daemon = spawn(relock_when_evicted);
	run_at_priority(0);
	close(state_file);

	/* The worker that wakes the daemon, too, must get ahead of the freezer. */
	expect_errno(try_write(WORKERS_CPUS, "1"), 0, "keeping the workers on CPU 0");
	expect_eq(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}), 0, "SCHED_IDLE");
	suspend_to_ram();
	run_at_priority(0);
	expect_errno(try_write(WORKERS_CPUS, "%s", workers), 0, "freeing the workers");
	free(workers);

	expect_errno(finish(daemon, "the daemon"), 0, "the daemon's write");
	expect_state("locked");
	thrash();
	expect_resident();
	expect_eq(measure_key("total_misses"), region_lines, "total_misses");
}

/* The manual's recipe, and its cure */
static void unseen_flush(int unused)
{
	__u64 first, second;
	int state;

	lock_region(KIB);
	start_application(MAPPED);
	lines_flush(application_memory(), region_lines);
	expect_state("locked");

	thrash();
	first = measure().misses;
	expect_eq(first, region_lines, "the misses");
	second = measure().misses;
	thrash();
	second += measure().misses;
	expect_eq(measure_key("total_misses"), first + second, "total_misses");
	measure();
	expect_eq(measure_key("max_misses"), first, "max_misses");
	expect_errno(measure_latency(), 0, "measuring the latency");
	expect_eq(measure_key("measurements"), 4, "the measurements");

	state = watch_state();
	expect_relock();
	expect_eq(state_changes(state, 0), false, "whether poll() reports a change");
	close(state);
	expect_eq(measure_key("max_misses"), 0, "max_misses afterwards");
	expect_content();
}

static void words(int unused)
{
	static const char * const bad[] = {
		"evicted\n", "unlocked\n", "lock\n", "lockedd\n", "locked locked\n", "LOCKED\n",
		"pseudo-locked\n", "1\n", "\n",
	};
	static const char * const good[] = { "locked", "locked\r\n", " locked\t\n" };

	lock_and_evict();
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		expect_errno(try_write(STATE, "%s", bad[i]), EINVAL, bad[i]);
		expect_last_status("Only \"locked\" can be written, in lower case");
		expect_state("evicted");
	}
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		cycle_cpu(OTHER_CPU);
		expect_errno(try_write(STATE, "%s", good[i]), 0, good[i]);
		expect_state("locked");
	}
}

static void no_closid(int unused)
{
	char path[64], *masks;
	int groups = 0;

	lock_and_evict();
	do
		sprintf(path, RESCTRL "/group%d", groups++);
	while (!mkdir(path, 0755));
	masks = read_text(RESCTRL "/group0/schemata");
	expect_refusal(ENOSPC, "Out of CLOSIDs: locking needs a free one for a moment");

	/* The region's old CLOSID stays with group0. */
	rmdir(RESCTRL "/group1");
	expect_relock();
	expect_text(read_text(RESCTRL "/group0/schemata"), masks, "another group's masks");
	expect_errno(mkdir(RESCTRL "/group1", 0755) ? errno : 0, 0, "using the CLOSID afterwards");
}

static void cache_was_offline(int unused)
{
	char status[128], *schemata;

	lock_region(KIB);
	schemata = read_text(GROUP "/schemata");
	set_domain_online(false);
	expect_refusal(ENODEV, "Cache domain offline");

	set_domain_online(true);
	sprintf(status, TAKE_OUT, (int)strlen(schemata) - 1, schemata, "schemata");
	expect_refusal(EBUSY, status);

	/* A new group gets every bit that is unused. */
	reserve(KIB);
	mkdir(RESCTRL "/other", 0755);
	sprintf(status, TAKE_OUT, (int)strlen(schemata) - 1, schemata, "other/schemata");
	expect_refusal(EBUSY, status);
	rmdir(RESCTRL "/other");

	make_setup_group("other");
	expect_errno(try_write(RESCTRL "/other/schemata", "%s", schemata), 0, "locking another");
	expect_refusal(EBUSY, "Another pseudo-locked region in hierarchy");
	rmdir(RESCTRL "/other");

	expect_relock();
	expect_text(read_text(GROUP "/schemata"), schemata, "the schemata");
	expect_errno(try_write(RESCTRL "/schemata", "%s", schemata), EINVAL, "taking its bits");
}

/* A CPU that has come online since must not let the cache lose power either. */
static void idle_states(int unused)
{
	set_online(OTHER_CPU, false);
	lock_region(KIB);
	set_online(OTHER_CPU, true);

	write_number(1, "/sys/kernel/tracing/events/power/dev_pm_qos_add_request/enable");
	start_trace();
	expect_errno(try_relock(), 0, "locking again");
	expect_eq(!!strstr(take_trace(), "device=cpu3 type=DEV_PM_QOS_RESUME_LATENCY new_value=30"),
		  true, "whether it has a latency limit");
}

int main(int argc, char **argv)
{
	static const struct tap_case cases[] = {
		{ "beside_a_writer", beside_a_writer, 5 },
		{ "beside_a_writer 100 times", beside_a_writer, 100 },
		{ "beside_a_real_time_task", beside_a_real_time_task, 0 },
		{ "beside_a_real_time_task on the other CPU", beside_a_real_time_task, 1 },
		{ "beside_a_flush", beside_a_flush, 10 },
		{ "daemon_through_s3", daemon_through_s3, 0 },
		{ "unseen_flush", unseen_flush, 0 },
		{ "words", words, 0 },
		{ "no_closid", no_closid, 0 },
		{ "cache_was_offline", cache_was_offline, 0 },
		{ "idle_states", idle_states, 0 },
		{}
	};

	return tap_run(cases, argv);
}
