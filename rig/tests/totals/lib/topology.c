// SPDX-License-Identifier: GPL-2.0
/* The CPUs, the rows that perf should put them in, and which of them own the PMUs */

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cpu.h"
#include "faults.h"
#include "file.h"
#include "pmu.h"
#include "totals.h"

#define CACHE	CPU_DIR "/cache/index%d"

struct board board;

static int optional_number(int cpu, const char *file)
{
	char text[32];

	return peek(text, sizeof(text), CPU_DIR "/%s", cpu, file) ? -1 : atoi(text);
}

/* perf names the last cache by its first CPU, and only if it knows the shape of all. */
static void label_cache(int cpu, const char *die)
{
	static const char * const shape[] = {
		"size", "number_of_sets", "ways_of_associativity", "coherency_line_size", NULL
	};
	char text[32], *label = board.labels[PER_CACHE][cpu];

	for (int i = 0; !peek(text, sizeof(text), CACHE "/level", cpu, i); i++) {
		sprintf(label, "%s-L%d-ID%ld", die, atoi(text),
			read_number(CACHE "/shared_cpu_list", cpu, i));
		for (const char * const *file = shape; *file; file++) {
			if (peek(text, sizeof(text), CACHE "/%s", cpu, i, *file)) {
				*label = '\0';
				return;
			}
		}
	}
}

static void label_cpu(int cpu)
{
	int socket = optional_number(cpu, "topology/physical_package_id");
	int die_id = optional_number(cpu, "topology/die_id");
	char die[16];

	board.socket_cpus += socket == optional_number(0, "topology/physical_package_id");
	snprintf(die, sizeof(die), "S%hd-D%hd", socket, die_id < 0 ? 0 : die_id);
	sprintf(board.labels[PER_SOCKET][cpu], "S%d", socket);
	sprintf(board.labels[PER_DIE][cpu], "%s", die);
	sprintf(board.labels[PER_CORE][cpu], "%s-C%d", die,
		optional_number(cpu, "topology/core_id"));
	sprintf(board.labels[PER_CPU][cpu], "CPU%d", cpu);
	label_cache(cpu, die);
	for (int node = 0; node < 8; node++)
		if (exists(CPU_DIR "/node%d", cpu, node))
			sprintf(board.labels[PER_NODE][cpu], "N%d", node);
}

void read_topology(void)
{
	char text[64] = "";

	board.cpus = sysconf(_SC_NPROCESSORS_CONF);
	if (board.cpus > MAX_CPUS || board.cpus != sysconf(_SC_NPROCESSORS_ONLN))
		errx(1, "there must be at most %d CPUs, and all online", MAX_CPUS);
	for (int cpu = 0; cpu < board.cpus; cpu++)
		label_cpu(cpu);
	board.first_pluggable = board.cpus == 1 || optional_number(0, "online") < 0;
	peek(text, sizeof(text) - 1, "/sys/power/mem_sleep");
	board.can_suspend = strstr(text, "deep");
}

int row_labelled(enum aggregation aggregation, const char *label)
{
	for (int cpu = 0; cpu < board.cpus; cpu++)
		if (!strcmp(board.labels[aggregation][cpu], label))
			return cpu;
	return -1;
}

void read_owners(void)
{
	for (struct family *f = board.families; f < board.families + board.family_count; f++)
		for (int i = 0; i < f->unit_count; i++)
			f->units[i].owner = owner_among(f->units[i].pmu, f->units[i].first,
							f->units[i].last);
}

/* A driver hands over to the lowest CPU left. One that does not only spoils a repeat. */
void restore_owners(void)
{
	for (int cpu = board.first_pluggable; cpu < board.cpus; cpu++)
		if (!optional_number(cpu, "online"))
			set_online(cpu, true);
	read_owners();
	for (struct family *f = board.families; f < board.families + board.family_count; f++) {
		for (struct unit *unit = f->units; unit < f->units + f->unit_count; unit++) {
			if (unit->owner != unit->first) {
				cycle_cpu(unit->owner);
				read_owners();
			}
		}
	}
}
