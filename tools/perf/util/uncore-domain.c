// SPDX-License-Identifier: GPL-2.0
/*
 * Which CPUs to open an uncore event on.
 *
 * An uncore PMU has one set of counters for each of its domains, such as an L3
 * or a socket. Its cpumask names one CPU of each, the owner. An event that is
 * opened on any other CPU of the domain counts the same as one on the owner.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <api/fs/fs.h>
#include <internal/cpumap.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "uncore-domain.h"
#include "uncore-error.h"

static const struct perf_cpu no_cpu = { .cpu = -1 };

static struct perf_cpu_map *read_neighbours(struct perf_cpu cpu, const char *file)
{
	struct perf_cpu_map *cpus;
	char path[128], *list;
	size_t len;

	snprintf(path, sizeof(path), "devices/system/cpu/cpu%d/%s", cpu.cpu, file);
	if (sysfs__read_str(path, &list, &len))
		return NULL;

	cpus = perf_cpu_map__new(list);
	free(list);
	return cpus;
}

static bool has_other_owner(struct perf_cpu_map *cpus, struct perf_pmu *pmu, struct perf_cpu owner)
{
	struct perf_cpu other;
	unsigned int idx;

	perf_cpu_map__for_each_cpu(other, idx, pmu->cpus) {
		if (other.cpu != owner.cpu && perf_cpu_map__has(cpus, other))
			return true;
	}
	return false;
}

/* A CPU of @evsel that shares a part of the machine with @owner, and with no other owner */
static struct perf_cpu find_neighbour(struct evsel *evsel, struct perf_cpu owner)
{
	static const char * const files[] = {
		"topology/core_cpus_list", "topology/cluster_cpus_list",
		"cache/index2/shared_cpu_list", "cache/index3/shared_cpu_list",
		"topology/die_cpus_list", "topology/package_cpus_list",
	};
	struct perf_cpu found = no_cpu;

	if (perf_cpu_map__has(evsel->core.cpus, owner))
		return owner;

	for (size_t i = 0; i < ARRAY_SIZE(files) && found.cpu < 0; i++) {
		struct perf_cpu_map *near = read_neighbours(owner, files[i]), *both;

		if (near && !has_other_owner(near, evsel->pmu, owner)) {
			both = perf_cpu_map__intersect(near, evsel->core.cpus);
			found = perf_cpu_map__min(both);
			perf_cpu_map__put(both);
		}
		perf_cpu_map__put(near);
	}
	return found;
}

/* @cpu must not be the reason for a refusal. With no owner, nothing else can be. */
static bool accepts(struct evsel *evsel, struct perf_cpu cpu, struct perf_cpu owner)
{
	int err = evsel__uncore_errno_on(evsel, cpu);

	return (err != ENODEV && err != EINVAL) ||
	       (owner.cpu >= 0 && err == evsel__uncore_errno_on(evsel, owner));
}

/*
 * A PMU with one owner may serve a cluster, a package or the whole machine, and one
 * with none has lost all its CPUs. Only the driver knows which CPUs it takes.
 */
static struct perf_cpu find_accepted(struct evsel *evsel, struct perf_cpu owner)
{
	struct perf_cpu cpu = owner.cpu < 0 ? no_cpu : find_neighbour(evsel, owner);
	unsigned int idx;

	if (cpu.cpu >= 0 && (cpu.cpu == owner.cpu || accepts(evsel, cpu, owner)))
		return cpu;

	perf_cpu_map__for_each_cpu(cpu, idx, evsel->core.cpus) {
		if (accepts(evsel, cpu, owner))
			return cpu;
	}
	return no_cpu;
}

static int add_cpu(struct perf_cpu_map **cpus, struct perf_cpu cpu)
{
	struct perf_cpu_map *one;
	int err;

	if (cpu.cpu < 0)
		return 0;

	one = perf_cpu_map__new_int(cpu.cpu);
	err = one ? perf_cpu_map__merge(cpus, one) : -ENOMEM;
	perf_cpu_map__put(one);
	return err;
}

static int evsel__one_cpu_per_domain(struct evsel *evsel, bool whole_machine)
{
	struct perf_cpu_map *owners = evsel->pmu->cpus, *cpus = NULL;
	struct perf_cpu owner;
	unsigned int idx;
	int err = 0;

	if (perf_cpu_map__nr(owners) > 1) {
		perf_cpu_map__for_each_cpu(owner, idx, owners)
			err = err ?: add_cpu(&cpus, find_neighbour(evsel, owner));
	} else {
		err = add_cpu(&cpus, find_accepted(evsel, perf_cpu_map__min(owners)));
	}

	/* A PMU that no CPU can reach is still a part of the machine's total. */
	if (!cpus) {
		evsel->left_out = !whole_machine || !perf_cpu_map__is_any_cpu_or_is_empty(owners);
		err = err ?: add_cpu(&cpus, perf_cpu_map__min(evsel->core.cpus));
	}

	if (err) {
		perf_cpu_map__put(cpus);
		return err;
	}

	perf_cpu_map__put(evsel->core.cpus);
	evsel->core.cpus = cpus;

	/* perf stat record saves these as the event's CPUs. */
	perf_cpu_map__put(evsel->core.pmu_cpus);
	evsel->core.pmu_cpus = perf_cpu_map__get(cpus);
	return 0;
}

/* An offline CPU has no topology, so nothing says which domain it stands for. */
static bool has_offline_cpu(struct evsel *evsel)
{
	struct perf_cpu_map *online = cpu_map__online();
	struct perf_cpu cpu;
	bool found = false;
	unsigned int idx;

	perf_cpu_map__for_each_cpu_skip_any(cpu, idx, evsel->core.cpus) {
		found = !perf_cpu_map__has(online, cpu);
		if (found) {
			pr_err("Cannot count %s for CPU %d, which is not online\n",
			       evsel__name(evsel), cpu.cpu);
			break;
		}
	}
	perf_cpu_map__put(online);
	return found;
}

static bool all_left_out(struct evsel *first)
{
	struct evsel *pos;

	evlist__for_each_entry(first->evlist, pos) {
		if ((pos == first || pos->first_wildcard_match == first) && !pos->left_out)
			return false;
	}
	return true;
}

/**
 * evlist__one_cpu_per_domain - have each uncore event count each domain once
 * @evlist: events that have their CPU maps
 * @whole_machine: no CPUs were chosen, and one total is to be printed
 *
 * Of an event's CPUs in one domain, the owner stays, or else the nearest to it. An
 * event that has none in any domain of its PMU is marked as left out.
 */
int evlist__one_cpu_per_domain(struct evlist *evlist, bool whole_machine)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->core.is_pmu_uncore || !evsel->pmu)
			continue;

		if (perf_cpu_map__is_subset(evsel->pmu->cpus, evsel->core.cpus))
			continue;

		if (has_offline_cpu(evsel))
			return -ENODEV;
		if (evsel__one_cpu_per_domain(evsel, whole_machine))
			return -ENOMEM;
	}

	evlist__for_each_entry(evlist, evsel) {
		struct evsel *leader = evsel__leader(evsel);

		if (evsel->left_out || leader->left_out)
			evsel__remove_from_group(evsel, leader);

		if (evsel->left_out && !evsel->first_wildcard_match && all_left_out(evsel))
			pr_warning("%s is not counted: its PMU serves none of these CPUs\n",
				   evsel__name(evsel));
	}
	return 0;
}
