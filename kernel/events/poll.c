// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Overflow polling
 *
 * A counter that raises no interrupt when it overflows has to be read before it
 * does. Its driver calls perf_poll_add() from pmu::start() and perf_poll_del()
 * from pmu::stop(), and in between the poller calls pmu::read() in time.
 *
 * Each CPU has one timer for the events of all PMUs. Waking the CPU costs far
 * more than reading a counter, so every expiry reads all of them, and the
 * shortest deadline sets the pace. The timer may expire anywhere in the last
 * sixteenth of that deadline, so that it can share an interrupt with another.
 *
 * An event is polled by the CPU on which it runs, so there are no IPIs. perf
 * core stops an event that migrates or whose CPU goes offline, so the driver has
 * nothing to do for those either.
 */

#include <linux/cleanup.h>
#include <linux/export.h>
#include <linux/hrtimer.h>
#include <linux/init.h>
#include <linux/list.h>
#include <linux/lockdep.h>
#include <linux/minmax.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/perf_poll.h>
#include <linux/spinlock.h>

#include "poll.h"

/* Hard, because on PREEMPT_RT too the events are guarded by disabling interrupts */
#define PERF_POLL_MODE	HRTIMER_MODE_ABS_PINNED_HARD

DEFINE_PER_CPU(struct perf_poller, perf_poller);

static enum hrtimer_restart perf_poll_expire(struct hrtimer *timer)
{
	struct perf_poller *poller = container_of(timer, struct perf_poller, timer);
	u64 deadline = PERF_POLL_MAX_DEADLINE, slack;
	ktime_t now = ktime_get();
	struct perf_event *event;

	hlist_for_each_entry(event, &poller->events, hw.poll_entry) {
		/* Under this lock, core lets any CPU of the package read some events. */
		scoped_guard(raw_spinlock, &event->ctx->lock)
			event->pmu->read(event);
		deadline = min(deadline, event->hw.poll_deadline);
	}

	slack = deadline / PERF_POLL_PARTS;
	hrtimer_set_expires_range_ns(timer, ktime_add_ns(now, deadline - slack), slack);

	return HRTIMER_RESTART;
}

/**
 * perf_poll_add() - Have an event read regularly
 * @event: an event that starts to count on this CPU
 * @deadline: for how many nanoseconds it may go unread. See
 *	perf_poll_counter_deadline() and perf_poll_period_deadline().
 *
 * pmu::read() is then called on this CPU, in a hard interrupt and under the lock
 * of the event's context, for as long as the event is polled. It must not add or
 * remove an event itself. Adding an event that is polled already only changes
 * its deadline.
 *
 * Context: Interrupts disabled, as in pmu::start(). Not from an NMI.
 */
void perf_poll_add(struct perf_event *event, u64 deadline)
{
	struct perf_poller *poller = this_cpu_ptr(&perf_poller);
	bool first = hlist_empty(&poller->events);
	struct hw_perf_event *hwc = &event->hw;
	ktime_t latest;
	u64 slack;

	lockdep_assert_irqs_disabled();

	deadline = clamp(deadline, PERF_POLL_MIN_DEADLINE, PERF_POLL_MAX_DEADLINE);
	hwc->poll_deadline = deadline;
	if (hlist_unhashed(&hwc->poll_entry))
		hlist_add_head(&hwc->poll_entry, &poller->events);

	/* Never put the timer off, or events that come and go would starve the rest. */
	latest = ktime_add_ns(ktime_get(), deadline);
	if (!first && !ktime_before(latest, hrtimer_get_expires(&poller->timer)))
		return;

	slack = deadline / PERF_POLL_PARTS;
	hrtimer_start_range_ns(&poller->timer, ktime_sub_ns(latest, slack), slack, PERF_POLL_MODE);
}
EXPORT_SYMBOL_GPL(perf_poll_add);

/**
 * perf_poll_del() - Stop reading an event
 * @event: an event of this CPU, which need not be polled
 *
 * Call it from pmu::stop() if that has PERF_EF_UPDATE, also for an event that is
 * stopped already, and have pmu::del() pass that flag. A stop without it is a
 * throttle. That lasts for a tick at most, and can come from an NMI or from a
 * tracepoint in the timer code, where no timer can be cancelled. So pmu::read()
 * must cope with a stopped event, as it must for perf core.
 *
 * Context: Interrupts disabled, as in pmu::stop(). Not from an NMI.
 */
void perf_poll_del(struct perf_event *event)
{
	struct perf_poller *poller = this_cpu_ptr(&perf_poller);

	lockdep_assert_irqs_disabled();

	if (hlist_unhashed(&event->hw.poll_entry))
		return;

	hlist_del_init(&event->hw.poll_entry);
	if (hlist_empty(&poller->events))
		hrtimer_cancel(&poller->timer);
}
EXPORT_SYMBOL_GPL(perf_poll_del);

static int __init perf_poll_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_setup(&per_cpu(perf_poller, cpu).timer, perf_poll_expire,
			      CLOCK_MONOTONIC, PERF_POLL_MODE);

	return 0;
}
early_initcall(perf_poll_init);
