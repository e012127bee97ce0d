// SPDX-License-Identifier: GPL-2.0
/*
 * Whether the offline CPUs are an uncore domain, where the driver does not say.
 *
 * Of an offline CPU, sysfs has only the NUMA node. Where that does not settle it,
 * the number of offline cores does.
 */
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "cputopo.h"
#include "debug.h"
#include "env.h"
#include "pmu.h"
#include "uncore-offline.h"

/*
 * NUMA nodes that are this close share a die. From 15 on they may, as on Granite
 * Rapids, or may not, as on the first EPYC.
 */
#define DIE_DISTANCE	12

static struct {
	bool counted;
	int cores, online_cores;
	int nodes, offline_nodes; /* Without those that have only memory */
	u32 offline_node;
} machine;

/* Whether @node has a CPU, online or not */
static bool node_has_cpu(u32 node)
{
	char path[PATH_MAX];
	glob_t cpus;

	scnprintf(path, sizeof(path), "%s/devices/system/node/node%u/cpu[0-9]*",
		  sysfs__mountpoint(), node);
	if (glob(path, GLOB_NOSORT, NULL, &cpus))
		return false;

	globfree(&cpus);
	return true;
}

static bool die_is_online(struct numa_topology *numa, u32 node)
{
	char path[64], *distances, *next;
	bool online = false;
	size_t len;

	scnprintf(path, sizeof(path), "devices/system/node/node%u/distance", node);
	if (sysfs__read_str(path, &distances, &len))
		return false;

	next = distances;
	for (u32 i = 0; i < numa->nr && !online; i++)
		online = strtol(next, &next, 10) <= DIE_DISTANCE && *numa->nodes[i].cpus;
	free(distances);
	return online;
}

static void count_nodes(void)
{
	struct numa_topology *numa = numa_topology__new();

	if (!numa)
		return;

	for (u32 i = 0; i < numa->nr; i++) {
		struct numa_topology_node *node = &numa->nodes[i];

		if (!*node->cpus && !node_has_cpu(node->node))
			continue;

		machine.nodes++;
		if (!*node->cpus && !die_is_online(numa, node->node) && !machine.offline_nodes++)
			machine.offline_node = node->node;
	}
	numa_topology__delete(numa);
}

static void count_cores(int online_cpus)
{
	struct cpu_topology *topology = cpu_topology__new();
	int threads;
	size_t len;
	char *smt;

	machine.online_cores = online_cpus;
	if (topology && topology->core_cpus_lists)
		machine.online_cores = topology->core_cpus_lists;
	cpu_topology__delete(topology);

	/*
	 * With SMT off, a core has at least one more thread. "on" proves none: some
	 * kernels say that although the firmware has disabled SMT.
	 */
	threads = DIV_ROUND_UP(online_cpus, machine.online_cores);
	if (!sysfs__read_str("devices/system/cpu/smt/control", &smt, &len)) {
		if (strstr(smt, "off"))
			threads = 2;
		free(smt);
	}
	machine.cores = cpu__max_present_cpu().cpu / threads;
}

static void count_machine(void)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	int nr = perf_cpu_map__nr(online);

	perf_cpu_map__put(online);

	machine.counted = true;
	if (nr < cpu__max_present_cpu().cpu) {
		count_nodes();
		count_cores(nr);
	}
}

/*
 * Whether @pmu can lose a domain although every NUMA node has a CPU online. sysfs does
 * not say what a domain is, so this goes by x86's names. A device's PMU can be read from
 * any CPU, and a core's C-state residency is its own event, like its cycles.
 */
static bool domains_share_a_node(const struct perf_pmu *pmu, int known)
{
	static const struct {
		const char *name;
		bool within_die;
	} pmus[] = {
		{ "amd_df",	false },
		{ "amd_l[23]",	true },
		{ "amd_nb",	false },
		{ "amd_umc_*",	false },
		{ "cstate_die",	false },
		{ "cstate_pkg",	false },
		{ "power",	false },
		{ "power_core",	true },
		{ "uncore_*",	false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++) {
		if (!fnmatch(pmus[i].name, pmu->name, 0))
			return pmus[i].within_die || machine.nodes <= 1 || known > machine.nodes;
	}
	return false;
}

/**
 * perf_pmu__offline_share - the share of its domains that a driver may have forgotten
 * @pmu: an uncore PMU
 * @known: how many domains it lists
 *
 * This errs towards a share: half of a socket's cores look like one socket of two.
 */
double perf_pmu__offline_share(const struct perf_pmu *pmu, int known)
{
	if (perf_pmu__file_exists(pmu, "parked_cpus"))
		return 0;
	if (!machine.counted)
		count_machine();

	if (machine.cores > machine.online_cores && !strcmp(perf_env__arch(NULL), "x86") &&
	    domains_share_a_node(pmu, known)) {
		/* The domains are of one size, which is at least the mean of those online. */
		int most = known * machine.cores / machine.online_cores;

		if (most > known) {
			pr_warning_once("Uncore totals may lack a domain: up to %d of %d cores are offline\n",
					machine.cores - machine.online_cores, machine.cores);
			return 1 - (double)known / most;
		}
	}

	if (!machine.offline_nodes)
		return 0;

	pr_warning_once("Uncore totals may lack node %u, whose CPUs are offline\n",
			machine.offline_node);
	return (double)machine.offline_nodes / machine.nodes;
}
