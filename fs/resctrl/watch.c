// SPDX-License-Identifier: GPL-2.0
/*
 * Keep track of the caches that the kernel has emptied
 *
 * Hardware cannot say whether a line is in a cache, let alone in which way. But
 * the kernel knows when it flushes a cache or lets it lose power.
 */

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/export.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/resctrl.h>
#include <linux/resctrl_watch.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/suspend.h>

/*
 * A CPU flushes its caches after it has reported its death, and cannot report
 * that too without leaving a dirty line behind. It goes straight there with
 * interrupts off, so allow many times what flushing the largest cache takes.
 */
#define LAST_FLUSH_MS		100

/* Deferred, since a watch may go under locks that nest inside the hotplug lock */
DEFINE_STATIC_KEY_DEFERRED_FALSE(resctrl_watch_key, HZ);

/* Protects the list, and every change of a watch that is on it */
static DEFINE_RAW_SPINLOCK(watch_lock);
static LIST_HEAD(watches);

static DEFINE_PER_CPU(ktime_t, last_flush_done);
static bool going_to_sleep;

void __resctrl_cache_lost(int cpu, const char *cause, ...)
{
	struct resctrl_watch *watch;
	va_list args;

	guard(raw_spinlock_irqsave)(&watch_lock);

	list_for_each_entry(watch, &watches, list) {
		if (watch->cause[0])
			continue;
		if (cpu != RESCTRL_EVERY_CPU && !cpumask_test_cpu(cpu, &watch->cpus))
			continue;

		va_start(args, cause);
		vsnprintf(watch->cause, sizeof(watch->cause), cause, args);
		va_end(args);

		if (resctrl_watch_intact(watch)) {
			WRITE_ONCE(watch->changes, watch->changes + 1);
			queue_work(system_dfl_wq, &watch->work);
		}
	}
}
EXPORT_SYMBOL_GPL(__resctrl_cache_lost);

/**
 * resctrl_watch_add - Begin to watch a cache that is yet to be loaded
 * @watch: The watch
 *
 * The first resctrl_watch_restore() makes it intact, with @watch->changes at 0.
 *
 * Context: The caller holds the CPU hotplug lock.
 */
void resctrl_watch_add(struct resctrl_watch *watch)
{
	watch->cause[0] = '\0';
	watch->changes = ULONG_MAX;
	static_branch_inc_cpuslocked(&resctrl_watch_key.key);

	guard(raw_spinlock_irq)(&watch_lock);
	list_add(&watch->list, &watches);
}
EXPORT_SYMBOL_GPL(resctrl_watch_key);

/**
 * resctrl_watch_del - Stop watching, and wait for the watch's work
 * @watch: The watch
 */
void resctrl_watch_del(struct resctrl_watch *watch)
{
	scoped_guard(raw_spinlock_irq, &watch_lock)
		list_del(&watch->list);

	flush_work(&watch->work);
	static_branch_slow_dec_deferred(&resctrl_watch_key);
}

/**
 * resctrl_watch_arm - Prepare to load the cache
 * @watch: The watch, which the caller must not arm concurrently
 *
 * Wait for the flushes that have been reported but may be still to come. Any
 * other loss from here on keeps resctrl_watch_restore() from succeeding.
 *
 * Context: The caller holds the CPU hotplug lock until it has loaded the cache.
 *
 * Return: 0, or -ERESTARTNOINTR if the system is about to sleep. The system call
 * is then made again, and in the end after the system has woken.
 */
int resctrl_watch_arm(struct resctrl_watch *watch)
{
	unsigned int cpu;
	bool intact;

	lockdep_assert_cpus_held();

	for_each_cpu_andnot(cpu, &watch->cpus, cpu_online_mask) {
		s64 ms = ktime_ms_delta(per_cpu(last_flush_done, cpu), ktime_get());

		if (ms > 0)
			msleep(ms);
	}

	/* Under the lock, so that a lost watch has had its work queued */
	scoped_guard(raw_spinlock_irq, &watch_lock)
		intact = resctrl_watch_intact(watch);

	if (!intact) {
		/* It may still want the cause. */
		flush_work(&watch->work);

		scoped_guard(raw_spinlock_irq, &watch_lock)
			watch->cause[0] = '\0';
	}

	/* If this is set only later, then so is the loss reported. */
	if (READ_ONCE(going_to_sleep)) {
		msleep(20);
		return restart_syscall();
	}

	return 0;
}

/**
 * resctrl_watch_restore - Count the content as intact, now that it is loaded
 * @watch: The watch, which was armed before the loading began
 *
 * Return: false if the content was lost meanwhile. @watch->cause says how.
 */
bool resctrl_watch_restore(struct resctrl_watch *watch)
{
	guard(raw_spinlock_irq)(&watch_lock);

	if (watch->cause[0])
		return false;

	if (!resctrl_watch_intact(watch))
		WRITE_ONCE(watch->changes, watch->changes + 1);
	return true;
}

/*
 * A CPU flushes its caches as the first thing that it does, and as the last.
 * Report each both before and after, since hotplug can be told to stop halfway.
 */
static int watch_cpu_starting(unsigned int cpu)
{
	resctrl_cache_lost(cpu, "CPU %u coming online", cpu);
	return 0;
}

static int watch_cpu_leaving(unsigned int cpu)
{
	resctrl_cache_lost(cpu, "CPU %u going offline", cpu);
	return 0;
}

static int watch_cpu_dead(unsigned int cpu)
{
	per_cpu(last_flush_done, cpu) = ktime_add_ms(ktime_get(), LAST_FLUSH_MS);
	return watch_cpu_leaving(cpu);
}

static int watch_sleep(struct notifier_block *nb, unsigned long event, void *unused)
{
	switch (event) {
	case PM_SUSPEND_PREPARE:
	case PM_HIBERNATION_PREPARE:
	case PM_RESTORE_PREPARE:
		WRITE_ONCE(going_to_sleep, true);
		/* Not behind the static key, which a new watch may just be setting */
		__resctrl_cache_lost(RESCTRL_EVERY_CPU, "%s",
				     event == PM_SUSPEND_PREPARE ? "suspend" : "hibernation");
		break;
	default:
		WRITE_ONCE(going_to_sleep, false);
	}

	return NOTIFY_OK;
}

static struct notifier_block watch_sleep_nb = {
	.notifier_call	= watch_sleep,
};

static int __init resctrl_watch_init(void)
{
	int ret;

	if (!resctrl_arch_get_prefetch_disable_bits())
		return 0;

	ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "fs/resctrl/watch:prepare",
					watch_cpu_starting, watch_cpu_dead);
	if (ret >= 0)
		ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "fs/resctrl/watch:online",
						watch_cpu_starting, watch_cpu_leaving);
	if (ret >= 0)
		ret = register_pm_notifier(&watch_sleep_nb);

	WARN_ON(ret);
	return ret;
}
late_initcall(resctrl_watch_init);
