// SPDX-License-Identifier: GPL-2.0
/*
 * What an uncore total may lack although its events have run all the time: a
 * domain that its driver does not know, and counters that a sleep has reset.
 */
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <api/fs/fs.h>
#include <internal/cpumap.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "cputopo.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "path.h"
#include "pmu.h"
#include "pmus.h"
#include "uncore-absent.h"

/*
 * NUMA nodes that are this close share a die. From 15 on they may, as on Granite
 * Rapids, or may not, as on the first EPYC.
 */
#define DIE_DISTANCE	12

/* At the start: how often the machine had suspended, and at most how long it had slept */
static int suspends;
static s64 slept_ns;
static bool watching_sleep;

/* One CPU for each domain of the PMU in @dir, parked ones too */
static int count_pmu_domains(const char *dir)
{
	static const char * const files[] = { "cpumask", "parked_cpus" };
	struct perf_cpu_map *all = NULL, *cpus;
	char path[PATH_MAX], *list;
	size_t len;
	int nr;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		path__join(path, sizeof(path), dir, files[i]);
		if (filename__read_str(path, &list, &len))
			continue;

		/* A domain that is parked between the two reads is in both. */
		cpus = isdigit(*list) ? perf_cpu_map__new(list) : NULL;
		perf_cpu_map__merge(&all, cpus);
		perf_cpu_map__put(cpus);
		free(list);
	}
	nr = all ? perf_cpu_map__nr(all) : 0;
	perf_cpu_map__put(all);
	return nr;
}

/* The first match of a wildcard stands for all its PMUs, of which a new domain can bring more. */
static int count_domains(struct evsel *evsel)
{
	const char *name = evsel->pmu->name;
	char pattern[PATH_MAX];
	bool wildcard = false;
	struct evsel *pos;
	glob_t pmus;
	int len, nr = 0;

	evlist__for_each_entry(evsel->evlist, pos)
		wildcard |= pos->first_wildcard_match == evsel;

	len = perf_pmu__event_source_devices_scnprintf(pattern, sizeof(pattern));
	scnprintf(pattern + len, sizeof(pattern) - len, "%.*s%s",
		  (int)(wildcard ? pmu_name_len_no_suffix(name) : strlen(name)), name,
		  wildcard ? "_[0-9]*" : "");
	if (glob(pattern, GLOB_NOSORT, NULL, &pmus))
		return 0;

	for (size_t i = 0; i < pmus.gl_pathc; i++)
		nr += count_pmu_domains(pmus.gl_pathv[i]);
	globfree(&pmus);
	return nr;
}

/* Whether a CPU of @node, online or not, has a number that matches @pattern */
static bool node_has_cpu(struct numa_topology_node *node, const char *pattern)
{
	char path[PATH_MAX];
	glob_t cpus;

	scnprintf(path, sizeof(path), "%s/devices/system/node/node%u/cpu%s",
		  sysfs__mountpoint(), node->node, pattern);
	if (glob(path, GLOB_NOSORT, NULL, &cpus))
		return false;

	globfree(&cpus);
	return true;
}

/* A driver knows a node that has a CPU online, or one on which any of its PMUs is parked. */
static bool knows_node(struct perf_pmu *pmu, struct numa_topology_node *node)
{
	struct perf_pmu *other = NULL;
	struct perf_cpu cpu;
	unsigned int idx;
	char number[16];

	if (*node->cpus)
		return true;

	while ((other = perf_pmus__scan(other))) {
		if (strncmp(other->name, pmu->name, pmu_name_len_no_suffix(pmu->name)))
			continue;

		perf_cpu_map__for_each_cpu_skip_any(cpu, idx, other->parked_cpus) {
			scnprintf(number, sizeof(number), "%d", cpu.cpu);
			if (node_has_cpu(node, number))
				return true;
		}
	}
	return false;
}

static bool knows_die(struct perf_pmu *pmu, struct numa_topology *numa, u32 node)
{
	char path[64], *distances, *next;
	bool known = false;
	size_t len;

	scnprintf(path, sizeof(path), "devices/system/node/node%u/distance", node);
	if (sysfs__read_str(path, &distances, &len))
		return false;

	next = distances;
	for (u32 i = 0; i < numa->nr && !known; i++)
		known = strtol(next, &next, 10) <= DIE_DISTANCE && knows_node(pmu, &numa->nodes[i]);
	free(distances);
	return known;
}

/* The share of the machine that @pmu's driver does not know. An offline CPU has only a node. */
static double unknown_share(struct perf_pmu *pmu)
{
	static struct numa_topology *numa;
	double all = 0, unknown = 0;

	numa = numa ?: numa_topology__new();
	for (u32 i = 0; numa && i < numa->nr; i++) {
		struct numa_topology_node *node = &numa->nodes[i];

		if (!*node->cpus && !node_has_cpu(node, "[0-9]*"))
			continue;

		all++;
		if (*node->cpus || knows_die(pmu, numa, node->node))
			continue;

		pr_warning_once("Uncore totals may lack node %u, whose CPUs are offline\n",
				node->node);
		unknown++;
	}
	return unknown ? unknown / all : 0;
}

/**
 * evsel__watch_domains - note the domains of an event that is meant for all of them
 * @evsel: an uncore event
 *
 * A driver learns of a domain from its first CPU to come online, so only on a machine
 * with offline CPUs can it lack one.
 */
void evsel__watch_domains(struct evsel *evsel)
{
	struct perf_cpu_map *online = cpu_map__online();

	if ((int)perf_cpu_map__nr(online) < cpu__max_present_cpu().cpu) {
		evsel->nr_domains = count_domains(evsel);
		evsel->absent = unknown_share(evsel->pmu);
	}
	perf_cpu_map__put(online);
}

/* No event is open in a domain that has appeared since, so mark the total as partial. */
static void evsel__mark_new_domains(struct evsel *evsel)
{
	int nr = evsel->nr_domains ? count_domains(evsel) : 0;

	if (nr > evsel->nr_domains) {
		pr_warning_once("An uncore domain has come online that is not counted\n");
		evsel->absent = max(evsel->absent, 1 - (double)evsel->nr_domains / nr);
	}
}

static int count_suspends(void)
{
	int nr;

	return sysfs__read_int("power/suspend_stats/success", &nr) ? 0 : nr;
}

/* The clock @then is read second, so a delay can only add to the result. */
static s64 clock_lead(clockid_t first, clockid_t then)
{
	struct timespec a, b;

	clock_gettime(first, &a);
	clock_gettime(then, &b);
	return (s64)(b.tv_sec - a.tv_sec) * NSEC_PER_SEC + b.tv_nsec - a.tv_nsec;
}

/*
 * A driver that has parked_cpus stops its events for a sleep, which shows in their
 * times. C-state residencies are read across one on purpose.
 */
static bool evsel__ignores_sleep(struct evsel *evsel)
{
	return evsel->pmu && evsel->pmu->is_uncore && !strstarts(evsel->pmu->name, "cstate_") &&
	       !perf_pmu__file_exists(evsel->pmu, "parked_cpus");
}

void evlist__watch_sleep(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel)
		watching_sleep = watching_sleep || evsel__ignores_sleep(evsel);
	if (!watching_sleep)
		return;

	suspends = count_suspends();
	slept_ns = clock_lead(CLOCK_MONOTONIC, CLOCK_BOOTTIME);
}

/* A hibernation is not counted, and a suspend can be too short for the clock. */
static bool has_slept(void)
{
	return count_suspends() != suspends ||
	       -clock_lead(CLOCK_BOOTTIME, CLOCK_MONOTONIC) > slept_ns;
}

/* Nothing says when a counter was reset, or that it was not, so none of the count is sure. */
static void evsel__mark_slept(struct evsel *evsel)
{
	pr_warning_once("The machine has slept, which may have reset the counters of %s\n",
			evsel->pmu->name);
	evsel->absent = 1;
}

/**
 * evlist__mark_absent - mark the uncore events that may lack a part by now
 * @evlist: events that have just been read
 */
void evlist__mark_absent(struct evlist *evlist)
{
	bool slept = watching_sleep && has_slept();
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		evsel__mark_new_domains(evsel);
		if (slept && evsel__ignores_sleep(evsel))
			evsel__mark_slept(evsel);
	}
	watching_sleep &= !slept;
}
