// SPDX-License-Identifier: GPL-2.0
/*
 * Ten times the events or groups may take ten times the instructions and memory.
 * Under icount the guest's clock counts instructions, whatever the host's speed.
 */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "chance.h"
#include "clock.h"
#include "cpu.h"
#include "event.h"
#include "file.h"
#include "groups.h"
#include "ledger.h"
#include "tap.h"
#include "target.h"

/* Groups of two events: more than any of these PMUs has counters for */
#define USUAL		((int)setting("USUAL", 10))
#define FACTOR		10

/* Some of the work is perf core's, whose trees grow with the logarithm. */
#define SLACK		1.5

/* kfree_rcu() collects for five seconds before it frees anything. */
#define DRAIN_SECONDS	6

enum { CREATE, START, USE, REMOVE, MEMORY, COSTS };

static const char * const cost_names[] = { "creating", "starting", "using", "removing", "memory" };

/* Whether a group counts from the moment it is opened */
static bool opened_running;

/* slab_debug keeps this exact. Much is freed only after a grace period. */
static double slab_bytes(void)
{
	unsigned long objects, size;
	double bytes = 0;
	char *text;

	pause_for(0.2);
	text = read_text("/proc/slabinfo");
	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
		if (sscanf(line, "%*s %lu %*u %lu", &objects, &size) == 2)
			bytes += objects * size;
	free(text);
	return bytes;
}

/* What earlier work has yet to free must not be taken off the cost. */
static double settled_slab_bytes(void)
{
	pause_for(DRAIN_SECONDS);
	return slab_bytes();
}

static void use_events(const struct target *target, int groups, double *costs)
{
	struct perf_event_attr attr = target_attr(target);
	int size = target->slots > 1 ? 2 : 1, events = groups * size, fds[events];
	char *before = ledger_snapshot(), *after;
	__u64 counted = 0;

	costs[MEMORY] = -settled_slab_bytes();
	costs[CREATE] = -now();
	for (int i = 0; i < events; i++) {
		attr.disabled = !opened_running && !(i % size);
		fds[i] = open_on_cpu(&attr, target->first_cpu, i % size ? fds[i - 1] : -1);
		if (fds[i] < 0)
			err(1, "cannot open event %d of %s", i, target->pmu);
	}
	costs[CREATE] += now();
	costs[MEMORY] += slab_bytes();

	costs[START] = -now();
	for (int i = 0; i < events; i += size)
		event_ioctl(fds[i], PERF_EVENT_IOC_ENABLE);
	costs[START] += now();

	costs[USE] = -now();
	for (int i = 0; i < events; i += size)
		event_ioctl(fds[i], PERF_EVENT_IOC_DISABLE);
	for (int i = 0; i < events; i++)
		counted = read_times(fds[i]).count + (target->audit == AT_MOST_ALL ? 0 : counted);
	costs[USE] += now();

	costs[REMOVE] = -now();
	for (int i = events - 1; i >= 0; i--)
		close(fds[i]);
	costs[REMOVE] += now();

	after = ledger_snapshot();
	audit_target(target, counted, before, after);
	free(before);
	free(after);
}

static void use_groups(const struct target *unused, int groups, double *costs)
{
	costs[MEMORY] = -settled_slab_bytes();
	costs[CREATE] = -now();
	for (int i = 0; i < groups; i++)
		expect_errno(try_make_group(i), 0, "mkdir");
	costs[CREATE] += now();
	costs[MEMORY] += slab_bytes();

	costs[START] = -now();
	for (int i = 0; i < groups; i++)
		write_number(getpid(), GROUP_DIR "/tasks", i);
	costs[START] += now();

	costs[USE] = -now();
	for (int i = 0; i < groups; i++)
		expect_eq(read_number(GROUP_DIR "/partids", i), i + 1, "the PARTID");
	costs[USE] += now();

	costs[REMOVE] = -now();
	for (int i = 0; i < groups; i++)
		if (rmdir(group_path(GROUP_DIR, i)))
			err(1, "rmdir");
	costs[REMOVE] += now();
}

/* The largest factor by which a cost grows */
static double growth(void (*use)(const struct target *, int, double *),
		     const struct target *target, const char *name)
{
	double few[COSTS], many[COSTS], worst = 0;

	/* The first use pays for whatever is set up once. */
	use(target, 1, few);
	use(target, USUAL, few);
	use(target, USUAL * FACTOR, many);
	for (int i = 0; i < COSTS; i++)
		if (few[i] <= 0)
			errx(1, "%s: %s costs nothing", name, cost_names[i]);

	printf("# %s:", name);
	for (int i = 0; i < COSTS; i++) {
		printf(" %s %.1f", cost_names[i], many[i] / few[i]);
		/* A free-running counter is never full, so each start reschedules its events. */
		if (i == (opened_running ? CREATE : START) && target &&
		    target->audit == AT_MOST_ALL)
			continue;
		if (many[i] / few[i] > worst)
			worst = many[i] / few[i];
	}
	printf("\n");
	return worst;
}

static void expect_linear(double factor)
{
	result("%.0f times the cost of %d", factor, USUAL);
	if (!factor || factor > FACTOR * SLACK)
		errx(1, "the cost is not linear");
}

static void many_events(int running)
{
	const char *last = "";
	double worst = 0, factor;

	opened_running = running;
	find_targets();
	for (struct target *target = targets; target < targets + target_count; target++) {
		if (target->audit == NOT_AUDITED || !strcmp(target->pmu, last))
			continue;
		last = target->pmu;
		factor = growth(use_events, target, target->pmu);
		if (factor > worst)
			worst = factor;
	}
	expect_linear(worst);
}

static void many_groups(int unused)
{
	if (!find_resctrl())
		errx(1, "there is no resctrl");
	expect_linear(growth(use_groups, NULL, "resctrl"));
}

int main(int argc, char **argv)
{
	static const struct tap_case cases[] = {
		{ "groups", many_groups, 0 },
		{ "events", many_events, false },
		{ "running_events", many_events, true },
		{}
	};

	run_on(0);
	return tap_run(cases, argv);
}
