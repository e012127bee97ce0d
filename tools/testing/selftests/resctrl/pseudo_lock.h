/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PSEUDO_LOCK_H
#define PSEUDO_LOCK_H

#include "resctrl.h"

#define GROUP		"pseudo_lock_test"
#define GROUP_PATH	RESCTRL_PATH "/" GROUP
#define DEVICE_PATH	"/dev/pseudo_lock/" GROUP
#define DEBUGFS_PATH	"/sys/kernel/debug/resctrl"
#define MEASURE_PATH	DEBUGFS_PATH "/" GROUP "/pseudo_lock_measure"

/*
 * Hardware promises no line its place: the page walker and the hash that picks
 * a cache slice both cost some. A region that is not locked loses nearly all.
 */
#define MAX_MISS_PERCENT	25

struct result {
	int level;
	unsigned long hits, misses, lines, total_misses;
};

/* Returns 0, or the errno of the failure. */
int write_file(const char *path, const char *text);

/* Print the verdict, and return 0 for a pass. */
int check(bool ok, const char *what);

/* Lock the least portion of the cache that hardware does not share. */
int lock_region(const char *resource, int cpu);

int overwrite_cache(const char *resource, int cpu);
int measure(const char *level, struct result *result);
bool pseudo_lock_feature_check(const struct resctrl_test *test);

#endif /* PSEUDO_LOCK_H */
