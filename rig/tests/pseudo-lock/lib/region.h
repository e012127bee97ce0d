/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RIG_REGION_H
#define RIG_REGION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <linux/types.h>

#include "resctrl.h"

/* The region's cache, which two CPUs share: by default the second. The tests run on CPU 0. */
extern int region_domain;
#define REGION_CPU	(2 * region_domain)
#define OTHER_CPU	(REGION_CPU + 1)

#define GROUP_NAME	"region"
#define GROUP		RESCTRL "/" GROUP_NAME
#define STATE		GROUP "/pseudo_lock_state"
#define HAS_STATE	(!getenv("LTS"))
#define DEVICE		"/dev/pseudo_lock/region"
#define MEASURE		"/sys/kernel/debug/resctrl/region/pseudo_lock_measure"

/* The architectural events of the last-level cache */
#define REFERENCES	0x4f2e
#define MISSES		0x412e

/* What the measuring loop may add to the hits, as the kernel's manual shows */
#define EXTRA_HITS	4

/* Special sizes, besides those in KiB */
enum { SMALLEST = -1, LARGEST = -2 };

struct cache {
	int level;
	int bits;
	size_t size;
};

struct residency {
	__u64 hits, misses;
};

extern struct cache cache;

/* Of the region that reserve() made room for */
extern size_t region_lines;

/* Mount resctrl, fill in the cache, and have it all undone at exit. */
void set_up(void);

/* Take that many KiB away from the default group, in every cache. */
void reserve(int kib);

/* A group in pseudo-locksetup mode */
void make_setup_group(const char *group);

/* Write the schemata that locks the reserved ways. Returns an errno. */
int try_lock(void);

/* All of the above */
void lock_region(int kib);

/* These return an errno. */
int do_rmdir(void);
int try_relock(void);

/* Without the newline */
void expect_state(const char *expected);
void expect_last_status(const char *expected);

/* The number after "KEY=" in pseudo_lock_measure */
__u64 measure_key(const char *key);

int open_device(void);

/* Both of the cache's CPUs */
void set_domain_online(bool online);

/* Map the whole region from the open device, as its CPU. MAP_FAILED on error. */
char *map_region(int fd);

/* Overwrite all that the default group can reach of the region's cache. */
void thrash(void);

/* These return an errno. */
int try_measure(int level);
int measure_latency(void);

/* What the tracepoints say between these two */
void start_trace(void);
char *take_trace(void);

/* Measure at the cache's level. The result is the tracepoint's, which stock has too. */
struct residency measure(void);

/* Fail unless a measurement finds the whole region in the cache. */
void expect_resident(void);

/* Fail unless these ways are free again: lock them, and remove the region. */
void expect_lockable(void);

#endif
