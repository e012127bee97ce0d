/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_POLL_H
#define _KERNEL_EVENTS_POLL_H

#include <linux/hrtimer_types.h>
#include <linux/percpu-defs.h>
#include <linux/types.h>

/**
 * struct perf_poller - The polled events of one CPU
 * @events: linked through &hw_perf_event.poll_entry
 * @timer: queued exactly while there are any
 *
 * Only that CPU touches it, with interrupts off, so it needs no lock.
 */
struct perf_poller {
	struct hlist_head	events;
	struct hrtimer		timer;
};

DECLARE_PER_CPU(struct perf_poller, perf_poller);

#endif /* _KERNEL_EVENTS_POLL_H */
