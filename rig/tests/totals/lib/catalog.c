// SPDX-License-Identifier: GPL-2.0
/* The PMUs, events and metrics of whichever board this is, and their names in the ledger */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "faults.h"
#include "file.h"
#include "pmu.h"
#include "totals.h"

#define MAX_STACKS	12
#define LINE_MB		(64 / 1e6)

/* What the add_*() functions add to */
static struct family *family;

static int cpu_number(const char *key)
{
	char *text = read_text("/proc/cpuinfo");
	int value = atoi(strchr(strstr(text, key), ':') + 1);

	free(text);
	return value;
}

static void add_family(const char *name, int slots)
{
	family = &board.families[board.family_count++];
	family->name = name;
	family->slots = slots;
}

static char *add_unit(const char *pmu, int domain, int cpus)
{
	struct unit *unit = &family->units[family->unit_count];

	family->pmu_count += !family->unit_count++ || strcmp(unit[-1].pmu, pmu);
	sprintf(unit->pmu, "%s", pmu);
	unit->first = domain * cpus;
	unit->last = unit->first + cpus - 1;
	return unit->source;
}

static struct quantity *add_event(const char *name, __u64 config, const char *source)
{
	struct quantity *event = &family->events[family->event_count++];

	sprintf(event->name, "%s", name);
	sprintf(event->source, "%s", source);
	event->config = config;
	event->factor = 1;
	return event;
}

static struct quantity *add_amd_event(const char *name, __u64 config)
{
	char source[24];

	sprintf(source, "0x%llx", config);
	return add_event(name, config, source);
}

static struct quantity *add_metric(const char *name, double factor, struct quantity *part)
{
	struct quantity *metric = &family->metrics[family->metric_count++];

	sprintf(metric->name, "%s", name);
	metric->factor = factor;
	metric->parts = part;
	metric->part_count = 1;
	return metric;
}

static void add_l3(int zen)
{
	struct quantity *all, *misses;

	board.has_ccxs = true;
	add_family("amd_l3", 6);
	for (int ccx = 0; ccx < board.cpus / 2; ccx++)
		sprintf(add_unit("amd_l3", ccx, 2), "l3.%d", ccx);
	all = add_amd_event(zen < 4 ? "l3_lookup_state.all_l3_req_typs" :
			    "l3_lookup_state.all_coherent_accesses_to_l3", 0xff04);
	misses = add_amd_event(zen < 4 ? "l3_misses" : "l3_lookup_state.l3_miss", 0x104);
	add_amd_event(zen < 4 ? "" : "l3_lookup_state.l3_hit", 0xfe04);
	add_event("", 0xff, "");
	if (zen >= 4) {
		add_metric("l3_cache_accesses", 1, all);
		add_metric("l3_misses", 1, misses);
	}
}

/* An event for each DRAM channel, and a metric that adds them up */
static void add_df(int zen, int umcs)
{
	static const struct fabric {
		const char *event, *metric;
		__u64 config;
		int channels, slots;
		double factor;
	} fabrics[] = {
		{ "dram_channel_data_controller_", "nps1_die_to_dram", 0x3807, 8, 4, 0.000061 },
		{ "local_processor_read_data_beats_cs", "dram_read_data_for_local_processor",
		  0x700fe1f, 12, 16, 64. / (1 << 20) },
		{ "local_or_remote_socket_read_data_beats_dram_",
		  "dram_read_bandwidth_for_local_or_remote_socket", 0xf00fe1f, 12, 16, LINE_MB },
		{ NULL, NULL, 0xf00fe1f, 12, 16, 0 },
	};
	const struct fabric *fabric = &fabrics[zen < 4 ? 0 : zen - 3];
	char name[64] = "";

	add_family("amd_df", fabric->slots);
	for (int socket = 0; socket < board.cpus / board.socket_cpus; socket++)
		sprintf(add_unit("amd_df", socket, board.socket_cpus), "df.%d", socket);
	for (int i = 0; i < fabric->channels; i++) {
		__u64 config = fabric->config | (i % 4) << 6 | (__u64)(i / 4) << 32;

		if (fabric->event)
			sprintf(name, "%s%d", fabric->event, i);
		if (zen < 4 || i < umcs)
			add_amd_event(name, config);
		else
			add_event(name, config, "");
	}
	add_event("", 0xff, "");
	if (fabric->metric) {
		add_metric(fabric->metric, fabric->factor, family->events);
		family->metrics->part_count = fabric->channels;
		family->metrics->per_second = zen == 5;
	}
}

static void add_umcs(int per_socket)
{
	struct quantity *clock, *all, *reads, *writes, *slots;
	char pmu[32];

	add_family("amd_umc", 4);
	for (int i = 0; i < per_socket * board.cpus / board.socket_cpus; i++) {
		sprintf(pmu, "amd_umc_%d", i);
		sprintf(add_unit(pmu, i / per_socket, board.socket_cpus), "umc.%d", i);
	}
	clock = add_amd_event("umc_mem_clk", 0);
	all = add_amd_event("umc_cas_cmd.all", 0xa);
	reads = add_amd_event("umc_cas_cmd.rd", 0x10a);
	writes = add_amd_event("umc_cas_cmd.wr", 0x20a);
	slots = add_amd_event("umc_data_slot_clks.all", 0x14);
	add_event("umc_act_cmd.all", 0x5, "");
	add_metric("umc_mem_bandwidth", LINE_MB, all)->per_second = true;
	add_metric("umc_cas_cmd_write_ratio", 100, writes)->divisor = all;
	add_metric("umc_mem_write_bandwidth", LINE_MB, writes)->per_second = true;
	add_metric("umc_mem_read_bandwidth", LINE_MB, reads)->per_second = true;
	add_metric("umc_data_bus_utilization", 50, slots)->divisor = clock;
}

static void add_amd(void)
{
	int cpu_family = cpu_number("cpu family"), umcs = -1, zen;
	char pmu[32];

	do {
		sprintf(pmu, "amd_umc_%d", ++umcs);
	} while (has_pmu(pmu));
	umcs /= board.cpus / board.socket_cpus;
	if (cpu_family == 0x1a)
		zen = cpu_number("model\t") == 0x50 ? 6 : 5;
	else
		zen = cpu_family == 0x17 ? 2 : umcs ? 4 : 3;
	add_l3(zen);
	add_df(zen, umcs);
	if (umcs)
		add_umcs(umcs);
}

/* The ledger knows a stack by its root bus. @stacks has the uncore_iio_N of each PMU. */
static void add_stacks(const char *name, int slots, const int *stacks)
{
	char pmu[32], bus[16];

	add_family(name, slots);
	for (int i = 0; i < MAX_STACKS; i++) {
		int stack = stacks ? stacks[i] : i;

		sprintf(pmu, "%s_%d", name, i);
		for (int die = 0; has_pmu(pmu) && die < board.cpus / board.socket_cpus; die++) {
			char *source = add_unit(pmu, die, board.socket_cpus);

			if (!peek(bus, sizeof(bus), PMU_DEVICES "/uncore_iio_%d/die%d", stack, die))
				sprintf(source, "iio.%.7s", bus);
		}
	}
}

static void add_iio(void)
{
	/* Sapphire Rapids numbers its free-running PMUs by MSR, and the others by discovery. */
	static const int by_msr[MAX_STACKS] = { 0, 1, 5, 4, 7, 6, 11, 8, 9, 2, 3, 10 };
	int model = cpu_number("model\t");
	bool skylake = model == 85;
	__u64 flows = 7ULL << (skylake ? 44 : 48), part = flows | 1ULL << 36;

	add_stacks("uncore_iio", 2, NULL);
	add_event("UNC_IIO_DATA_REQ_OF_CPU.MEM_WRITE.PART0", part | 0x183, "0x83.0x1.0x1");
	add_event("UNC_IIO_DATA_REQ_BY_CPU.MEM_READ.PART0", part | 0x4c0, "0xc0.0x4.0x1");
	add_event("UNC_IIO_DATA_REQ_BY_CPU.MEM_WRITE.PART0", part | 0x1c0, "0xc0.0x1.0x1");
	add_event("", 0x84, "");
	if (model == 143)
		add_metric("iio_bandwidth_read", 4 / 1e6,
			   add_event("UNC_IIO_DATA_REQ_OF_CPU.MEM_READ.ALL_PARTS",
				     flows | 0xffULL << 36 | 0x483,
				     "0x83.0x4.0xff"))->per_second = true;
	/* The guest's perf has no names for Emerald Rapids. */
	for (int i = 0; model == 207 && i < family->event_count; i++)
		family->events[i].name[0] = '\0';

	add_stacks("uncore_iio_free_running", 0, model == 143 || model == 207 ? by_msr : NULL);
	add_event(skylake || model == 207 ? "" : "UNC_IIO_BANDWIDTH_IN.PART0_FREERUN", 0x20ff,
		  "bw_in_port0");
	add_event("bw_in_port1", 0x21ff, "bw_in_port1")->factor = (skylake ? 4. : 32.) / (1 << 20);
}

static void add_ddr(void)
{
	add_family("mrvl_ddr_pmu", 8);
	sprintf(add_unit(DDR_PMU, 0, board.cpus), "ddr");
	add_event("ddr_hif_rd_or_wr_access", 1, "0x1");
	add_event("ddr_hif_rd_access", 3, "0x4");
	add_event("", 4, "");
	add_metric("ddr_read_bandwidth", LINE_MB,
		   add_event("ddr_ddr_reads", 101, "free_reads"))->per_second = true;
	add_metric("ddr_write_bandwidth", LINE_MB,
		   add_event("ddr_ddr_writes", 100, "free_writes"))->per_second = true;
}

/* A source is the cache's own account of the same events. */
static void add_tad(void)
{
	struct quantity *lookups, *hits, *fills;

	add_family("tad", 8);
	family->sees_guest = true;
	sprintf(add_unit("tad", 0, board.cpus), "tad");
	lookups = add_event("tad_tag_rd", 0x20, "cache.[hm]*");
	hits = add_event("tad_hit_any", 0x1f, "cache.hits.*");
	fills = add_event("tad_alloc_any", 0x1c, "cache.misses.*");
	add_event("", 0x2, "");
	add_metric("tad_hit_rate", 100, hits)->divisor = lookups;
	add_metric("tad_alloc_rate", 1, fills)->per_second = true;
}

void find_families(void)
{
	if (has_pmu("amd_l3"))
		add_amd();
	if (has_pmu("uncore_iio_0"))
		add_iio();
	if (has_pmu(DDR_PMU)) {
		add_ddr();
		if (has_pmu("tad"))
			add_tad();

		/* Marvell's metrics are not backported. */
		for (int i = 0; getenv("LTS") && i < board.family_count; i++)
			board.families[i].metric_count = 0;
	}
	if (!board.family_count)
		errx(1, "this board has none of the uncore PMUs");
}
