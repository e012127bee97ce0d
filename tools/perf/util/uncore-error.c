// SPDX-License-Identifier: GPL-2.0
/*
 * Why the kernel refuses an uncore event.
 *
 * Drivers give EINVAL or EOPNOTSUPP for nearly everything, and not all the same
 * one for the same thing. So open the event in its plainest form, and see which
 * addition makes that fail.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>

#include "../perf-sys.h"
#include "cgroup.h"
#include "event.h"
#include "evsel.h"
#include "pmu.h"
#include "target.h"
#include "uncore-error.h"
#include "util.h"

static struct perf_event_attr plain_attr(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return (struct perf_event_attr) {
		.size = sizeof(*attr),
		.type = attr->type,
		.config = attr->config,
		.config1 = attr->config1,
		.config2 = attr->config2,
		.config3 = attr->config3,
		.config4 = attr->config4,
		.disabled = 1,
	};
}

/* Returns an errno, or 0 if it opens. */
static int try_open_on(struct perf_event_attr attr, pid_t pid, struct perf_cpu cpu)
{
	int old_errno = errno, err = 0;
	int fd = sys_perf_event_open(&attr, pid, cpu.cpu, /*group_fd=*/-1, /*flags=*/0);

	if (fd < 0)
		err = errno;
	else
		close(fd);

	errno = old_errno;
	return err;
}

static int try_open(const struct evsel *evsel, struct perf_event_attr attr, pid_t pid)
{
	return try_open_on(attr, pid, perf_cpu_map__cpu(evsel->core.cpus, 0));
}

/* What opening the event on @cpu would give now, alone, system wide and only to count */
int evsel__uncore_errno_on(struct evsel *evsel, struct perf_cpu cpu)
{
	return try_open_on(plain_attr(evsel), /*pid=*/-1, cpu);
}

int evsel__uncore_errno(struct evsel *evsel)
{
	return evsel__uncore_errno_on(evsel, perf_cpu_map__cpu(evsel->core.cpus, 0));
}

/* The terms outside attr.config that an event sets */
struct filters {
	struct evsel *evsel;
	char names[256];
	int length;
	/* A bit for each of config1 to config4 that has any */
	unsigned int words;
};

static int add_filter(void *state, const char *name, int config,
		      const unsigned long *bits __maybe_unused)
{
	struct filters *f = state;
	u64 value;

	if (config == PERF_PMU_FORMAT_VALUE_CONFIG ||
	    evsel__get_config_val(f->evsel, name, &value) || !value)
		return 0;

	f->length += scnprintf(f->names + f->length, sizeof(f->names) - f->length,
			       "%s%s", f->length ? ", " : "", name);
	f->words |= 1 << config;
	return 0;
}

/* With only the filters in one of the config words */
static bool opens_with(const struct evsel *evsel, int config)
{
	struct perf_event_attr attr = plain_attr(evsel);

	if (config != PERF_PMU_FORMAT_VALUE_CONFIG1)
		attr.config1 = 0;
	if (config != PERF_PMU_FORMAT_VALUE_CONFIG2)
		attr.config2 = 0;
	if (config != PERF_PMU_FORMAT_VALUE_CONFIG3)
		attr.config3 = 0;
	if (config != PERF_PMU_FORMAT_VALUE_CONFIG4)
		attr.config4 = 0;

	return !try_open(evsel, attr, /*pid=*/-1);
}

static int explain_config(struct evsel *evsel, char *msg, size_t size)
{
	struct filters f = { .evsel = evsel };

	perf_pmu__for_each_format(evsel->pmu, &f, add_filter);
	if (!f.words || !opens_with(evsel, PERF_PMU_FORMAT_VALUE_CONFIG))
		return scnprintf(msg, size, "The PMU does not accept this event or its terms.");

	for (int config = 0; config < PERF_PMU_FORMAT_VALUE_CONFIG_END; config++) {
		if ((f.words & 1 << config) && opens_with(evsel, config))
			return scnprintf(msg, size, "These filters cannot be combined: %s.",
					 f.names);
	}

	return scnprintf(msg, size, "The event does not take this filter: %s.", f.names);
}

static int explain(struct evsel *evsel, struct target *target, char *msg, size_t size)
{
	const struct perf_event_attr *wanted = &evsel->core.attr;
	struct perf_event_attr attr = plain_attr(evsel);
	int err = evsel__uncore_errno(evsel);

	switch (err) {
	case 0:
		break;
	case EACCES:
	case EPERM:
		return scnprintf(msg, size,
			"The PMU counts system wide, which needs CAP_PERFMON, or kernel.perf_event_paranoid below 1 (it is %d).",
			perf_event_paranoid());
	case ESTALE:
		if (evsel->cgrp)
			return scnprintf(msg, size, "The group '%s' is gone.", evsel->cgrp->name);
		return scnprintf(msg, size, "No resctrl control group has that id now.");
	case EINVAL:
		return explain_config(evsel, msg, size);
	default:
		errno = err;
		return scnprintf(msg, size, "%m.");
	}

	attr.sample_period = wanted->sample_period;
	if (attr.sample_period && try_open(evsel, attr, /*pid=*/-1))
		return scnprintf(msg, size, "The PMU cannot sample. Try 'perf stat -a'.");

	if (!target__has_cpu(target) && try_open(evsel, attr, /*pid=*/0))
		return scnprintf(msg, size,
			"The PMU cannot count in per-thread mode, enable system wide with '-a'.");

	attr.exclude_user = wanted->exclude_user;
	attr.exclude_kernel = wanted->exclude_kernel;
	attr.exclude_hv = wanted->exclude_hv;
	attr.exclude_idle = wanted->exclude_idle;
	attr.exclude_host = wanted->exclude_host;
	attr.exclude_guest = wanted->exclude_guest;
	if (try_open(evsel, attr, /*pid=*/-1))
		return scnprintf(msg, size,
			"The PMU cannot tell user space, kernel and guests apart. Remove that modifier.");

	if (evsel__is_group_leader(evsel))
		return 0;

	if (!evsel__leader(evsel)->supported)
		return scnprintf(msg, size, "The leader of its group was refused.");

	return scnprintf(msg, size,
		"Its group needs more counters than the PMU has, or has events of another PMU.");
}

/* Returns the length of the message, which is 0 if the cause was not found. */
int evsel__uncore_strerror(struct evsel *evsel, struct target *target, char *msg, size_t size)
{
	char cause[512];

	if (!evsel->core.is_pmu_uncore || !explain(evsel, target, cause, sizeof(cause)))
		return 0;

	return scnprintf(msg, size, "Cannot open %s: %s", evsel__name(evsel), cause);
}
