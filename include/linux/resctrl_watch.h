/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code that empties a cache, or lets it lose power, says so here. resctrl then
 * knows that a pseudo-locked region is no longer in it.
 */
#ifndef _LINUX_RESCTRL_WATCH_H
#define _LINUX_RESCTRL_WATCH_H

#include <linux/cpumask_types.h>
#include <linux/jump_label_ratelimit.h>
#include <linux/list.h>
#include <linux/workqueue_types.h>

/* A cache keeps its content in the idle states that wake up within this time. */
#define RESCTRL_IDLE_LATENCY_US		30

/* In place of a CPU's number */
#define RESCTRL_EVERY_CPU		-1

/**
 * struct resctrl_watch - Whether one cache still has what was loaded into it
 * @cpus:	the CPUs that share the cache, online or not
 * @work:	queued each time that the content goes from intact to lost
 * @cause:	of the first loss since the watch was armed, or empty
 * @changes:	counts losses and restorations, so it is even while intact
 * @list:	of all watches
 *
 * The owner sets @cpus and @work. The rest is read-only to it.
 */
struct resctrl_watch {
	struct cpumask		cpus;
	struct work_struct	work;
	char			cause[96];
	unsigned long		changes;
	struct list_head	list;
};

static inline unsigned long resctrl_watch_changes(const struct resctrl_watch *watch)
{
	return READ_ONCE(watch->changes);
}

static inline bool resctrl_watch_intact(const struct resctrl_watch *watch)
{
	return !(resctrl_watch_changes(watch) & 1);
}

void resctrl_watch_add(struct resctrl_watch *watch);
void resctrl_watch_del(struct resctrl_watch *watch);
int resctrl_watch_arm(struct resctrl_watch *watch);
bool resctrl_watch_restore(struct resctrl_watch *watch);

extern struct static_key_false_deferred resctrl_watch_key;

__printf(2, 3) void __resctrl_cache_lost(int cpu, const char *cause, ...);

/**
 * resctrl_cache_lost - Report that the caches of a CPU lose their content
 * @cpu:	the CPU, or %RESCTRL_EVERY_CPU
 * @...:	a format and its arguments, to follow the words "evicted by"
 *
 * Context: Any in which RCU is watching, but for an NMI.
 */
#define resctrl_cache_lost(cpu, ...) do {				\
	if (IS_ENABLED(CONFIG_RESCTRL_FS_PSEUDO_LOCK) &&		\
	    static_branch_unlikely(&resctrl_watch_key.key))		\
		__resctrl_cache_lost(cpu, __VA_ARGS__);			\
} while (0)

#endif /* _LINUX_RESCTRL_WATCH_H */
