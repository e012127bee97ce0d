// SPDX-License-Identifier: GPL-2.0
/* The domains that an uncore total lacks because their driver does not know them */
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <internal/cpumap.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/cpumap.h>

#include "cpumap.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "pmus.h"
#include "uncore-absent.h"
#include "uncore-offline.h"

static bool watching_domains;

/* Whether @evsel is the first of several matches, into which the others are merged */
static bool is_wildcard(struct evsel *evsel)
{
	struct evsel *pos;

	if (evsel->first_wildcard_match)
		return false;

	evlist__for_each_entry(evsel->evlist, pos) {
		if (pos->first_wildcard_match == evsel)
			return true;
	}
	return false;
}

/* The first match of a wildcard stands for all its PMUs, of which a new domain can bring more. */
static void name_pmus(const char *name, bool wildcard, char *pattern, size_t size)
{
	if (wildcard)
		scnprintf(pattern, size, "%.*s_[0-9]*", (int)pmu_name_len_no_suffix(name), name);
	else
		scnprintf(pattern, size, "%s", name);
}

/* Add a CPU for each of @pmu's domains, parked ones too, and return how many @cpus has. */
static int merge_domains(struct perf_cpu_map **cpus, const struct perf_pmu *pmu)
{
	perf_cpu_map__merge(cpus, pmu->cpus);
	perf_cpu_map__merge(cpus, pmu->parked_cpus);
	return *cpus ? perf_cpu_map__nr(*cpus) : 0;
}

static int count_pmu_domains(const struct perf_pmu *pmu)
{
	struct perf_cpu_map *cpus = NULL;
	int nr = merge_domains(&cpus, pmu);

	perf_cpu_map__put(cpus);
	return nr;
}

static int count_current_domains(struct evsel *evsel, bool wildcard)
{
	char pattern[PATH_MAX];
	int dirfd, len, nr = 0;
	glob_t pmus;

	len = perf_pmu__event_source_devices_scnprintf(pattern, sizeof(pattern));
	name_pmus(evsel->pmu->name, wildcard, pattern + len, sizeof(pattern) - len);
	if (glob(pattern, GLOB_NOSORT, NULL, &pmus))
		return 0;

	dirfd = perf_pmu__event_source_devices_fd();
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		struct perf_pmu pmu = { .name = pmus.gl_pathv[i] + len };

		perf_pmu__read_domains(&pmu, dirfd);
		nr += count_pmu_domains(&pmu);
		perf_cpu_map__put(pmu.cpus);
		perf_cpu_map__put(pmu.parked_cpus);
	}
	close(dirfd);
	globfree(&pmus);
	return nr;
}

/* What count_current_domains() would have given when the event was parsed */
static int count_listed_domains(struct evsel *evsel, bool wildcard)
{
	struct perf_pmu *pmu = NULL;
	char pattern[NAME_MAX];
	int nr = 0;

	if (!wildcard)
		return count_pmu_domains(evsel->pmu);

	name_pmus(evsel->pmu->name, wildcard, pattern, sizeof(pattern));
	while ((pmu = perf_pmus__scan(pmu))) {
		if (!fnmatch(pattern, pmu->name, 0))
			nr += count_pmu_domains(pmu);
	}
	return nr;
}

/* The share of the domains that the driver does not know */
static double unknown_domains_share(struct evsel *evsel, bool wildcard, bool one_total)
{
	struct evsel *first = evsel->first_wildcard_match ?: evsel, *pos;
	int known = count_pmu_domains(evsel->pmu), unknown = 0;
	struct perf_cpu_map *cpus = NULL;
	bool lost_pmu = false;

	/* An AMD UMC is on one node, so only a wildcard lacks the others. */
	if (strstarts(evsel->pmu->name, "amd_umc_") && evsel == first && !wildcard &&
	    strstarts(evsel__name(evsel), evsel->pmu->name))
		return 0;

	/* The PMUs differ if a domain came online while they were listed. */
	if (wildcard || evsel->pmu->unknown_domains) {
		evlist__for_each_entry(evsel->evlist, pos) {
			if (pos != first && pos->first_wildcard_match != first)
				continue;

			known = merge_domains(&cpus, pos->pmu);
			unknown = max(unknown, pos->pmu->unknown_domains);
			lost_pmu |= perf_cpu_map__is_any_cpu_or_is_empty(pos->pmu->cpus);
		}
		perf_cpu_map__put(cpus);
	}

	if (evsel->pmu->unknown_domains < 0) {
		pr_warning_once("Uncore totals may lack any number of domains: the kernel has no full list of CPUs, as after acpi=off\n");
		unknown = INT_MAX;
	} else if (unknown) {
		pr_warning_once("Uncore totals lack a domain that has had no CPU online since its driver loaded\n");
	}
	if (unknown)
		return unknown / ((double)unknown + known);

	/* A PMU that has lost its CPUs cannot be opened, which one total shows already. */
	return lost_pmu && one_total ? 0 : perf_pmu__offline_share(evsel->pmu, known);
}

/* No event is open in a domain that has appeared since, so mark the total as partial. */
static void evsel__mark_new_domains(struct evsel *evsel, bool wildcard)
{
	int nr = count_current_domains(evsel, wildcard);

	if (nr > evsel->nr_domains) {
		pr_warning_once("An uncore domain has come online that is not counted\n");
		evsel->absent = max(evsel->absent, 1 - (double)evsel->nr_domains / nr);
	}
}

/**
 * evsel__watch_domains - note the domains of an event that is meant for all of them
 * @evsel: an uncore event
 * @one_total: its count is not to be split into rows
 */
void evsel__watch_domains(struct evsel *evsel, bool one_total)
{
	struct perf_cpu_map *online = cpu_map__online();
	int nr_online = perf_cpu_map__nr(online);
	bool wildcard = is_wildcard(evsel);

	perf_cpu_map__put(online);

	evsel->absent = unknown_domains_share(evsel, wildcard, one_total);
	evsel->nr_domains = count_listed_domains(evsel, wildcard);
	if (evsel->nr_domains && !evsel->first_wildcard_match)
		evsel__mark_new_domains(evsel, wildcard);

	/* A driver learns of a domain from its first CPU to come online. */
	watching_domains = nr_online < cpu__max_cpu().cpu;
}

static bool online_cpus_differ(void)
{
	struct perf_cpu_map *before = cpu_map__online(), *now = perf_cpu_map__new_online_cpus();
	bool differ = !perf_cpu_map__equal(before, now);

	perf_cpu_map__put(before);
	perf_cpu_map__put(now);
	return differ;
}

/**
 * evlist__mark_new_domains - mark the uncore events that lack a domain by now
 * @evlist: events that have just been read
 */
void evlist__mark_new_domains(struct evlist *evlist)
{
	struct evsel *evsel;

	if (!watching_domains || !online_cpus_differ())
		return;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->nr_domains)
			evsel__mark_new_domains(evsel, is_wildcard(evsel));
	}
}
