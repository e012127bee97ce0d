// SPDX-License-Identifier: GPL-2.0
/*
 * An event's count, against the ledger, and its times while its PMU has no CPU or
 * sleeps. Those without a sleep need a board of two sockets.
 */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "cpu.h"
#include "event.h"
#include "file.h"
#include "ledger.h"
#include "owner.h"

#define SNAPSHOT	"/dev/snapshot"
#define SECONDS		10
#define NS		1000000000.0

/* What the system calls around a reading may take */
#define SLACK		0.05

static const struct target *unit;

static int open_enabled(int cpu, bool pinned)
{
	struct perf_event_attr attr = target_attr(unit);
	int fd;

	/* Stock's TAD driver takes only a disabled event. */
	attr.disabled = !strcmp(unit->pmu, "tad");
	attr.pinned = pinned;
	fd = event_open(&attr, cpu, -1);
	if (attr.disabled)
		event_ioctl(fd, PERF_EVENT_IOC_ENABLE);
	return fd;
}

static int begin(int index, bool pinned)
{
	unit = movable[index];
	stay_away();
	return open_enabled(last_owner(unit), pinned);
}

static void expect_time(__u64 ns, double seconds, const char *what)
{
	expect_range(ns, seconds ? (seconds - SLACK) * NS : 0, seconds ? (seconds + SLACK) * NS : 0,
		     "the %s time", what);
}

/* Over the next seconds */
static void expect_state(int fd, bool running)
{
	struct reading before = read_times(fd), after;

	pause_for(SECONDS);
	cause_events(unit);
	after = read_times(fd);
	if (after.enabled == before.enabled) {
		result("it has ended");
		exit(1);
	}
	if (running && after.count == before.count) {
		result("it counts 0");
		exit(1);
	}
	expect_time(after.enabled - before.enabled, SECONDS, "enabled");
	expect_time(after.running - before.running, running * SECONDS, "running");
	expect_eq(after.count > before.count, running, "whether it counted");
}

/* The second socket. Its CPUs leave in rising order, so the last is the last owner. */
static void leave(void)
{
	for (int cpu = cpu_count / 2; cpu < cpu_count; cpu++)
		set_online(cpu, false);
}

static void come_back(bool last_owner_first)
{
	for (int i = 0; i < cpu_count / 2; i++)
		set_online(last_owner_first ? cpu_count - 1 - i : cpu_count / 2 + i, true);
}

static void away_and_back(int index, bool last_owner_first, bool pinned)
{
	char *before = ledger_snapshot();
	int fd = begin(index, pinned);

	leave();
	expect_state(fd, false);
	come_back(last_owner_first);
	expect_state(fd, true);

	event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
	audit_target(unit, read_times(fd).count, before, ledger_snapshot());
	result("it waits, and counts again");
}

static void back_on_another_cpu(int index)
{
	away_and_back(index, false, false);
}

static void back_on_the_same_cpu(int index)
{
	away_and_back(index, true, false);
}

static void pinned(int index)
{
	away_and_back(index, true, true);
}

/* Where a PMU has a unit in each socket, the boot CPU's is counted too. */
static void suspend(int index)
{
	char *before = ledger_snapshot();
	int far = begin(index, false), near = -1;
	__u64 count = 0;

	if (!unit->first_cpu && last_owner(unit))
		near = open_enabled(0, false);
	pause_for(SECONDS);
	cause_events(unit);
	suspend_to_ram();

	for (int i = 0; i <= (near >= 0); i++) {
		int fd = i ? near : far;
		struct reading end;

		expect_state(fd, true);
		event_ioctl(fd, PERF_EVENT_IOC_DISABLE);
		end = read_times(fd);
		expect_range(end.running, 1, end.enabled - 1, "the running time");
		count += end.count;
	}
	audit_target(unit, count, before, ledger_snapshot());
	result("it counts again");
}

/* A program that hibernates the machine, or restores it, has this open meanwhile. */
static void snapshot(int index)
{
	int fd = begin(index, false);

	for (int restore = 0; restore <= 1; restore++) {
		int device = open(SNAPSHOT, restore ? O_WRONLY : O_RDONLY);

		expect_eq(device >= 0, true, "whether " SNAPSHOT " opens");
		expect_state(fd, false);
		suspend_to_ram();
		expect_state(fd, false);
		close(device);
		expect_state(fd, true);
	}
}

int main(int argc, char **argv)
{
	const struct tap_case cases[] = {
		{ "back_on_another_cpu", back_on_another_cpu, 0 },
		{ "back_on_the_same_cpu", back_on_the_same_cpu, 0 },
		{ "pinned", pinned, 0 },
		{ "suspend", suspend, 0 },
		{ exists(SNAPSHOT) ? "snapshot" : NULL, snapshot, 0 },
		{}
	};

	find_movable();
	return run_on_each_pmu(cases, argv);
}
