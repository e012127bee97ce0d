// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the watch on a cache. They really flush the caches and inject
 * idle time, so they evict any pseudo-locked region.
 */

#include <kunit/test.h>
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/resctrl_watch.h>
#include <linux/set_memory.h>
#include <linux/smp.h>

#include <asm/tlbflush.h>	/* for asm/smp.h, which linux/smp.h omits without SMP */

/* One for each of two CPUs, as if they shared no cache */
struct test_watch {
	struct resctrl_watch	watch;
	unsigned int		cpu;
	unsigned int		reports;
};

static void count_report(struct work_struct *work)
{
	container_of(work, struct test_watch, watch.work)->reports++;
}

KUNIT_DEFINE_ACTION_WRAPPER(delete_watch, resctrl_watch_del, struct resctrl_watch *);

static void arm(struct kunit *test, struct test_watch *w)
{
	guard(cpus_read_lock)();
	KUNIT_EXPECT_EQ(test, resctrl_watch_arm(&w->watch), 0);
}

static int add_watches(struct kunit *test)
{
	struct test_watch *w = kunit_kcalloc(test, 2, sizeof(*w), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, w);
	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");

	w[0].cpu = cpumask_last(cpu_online_mask);
	w[1].cpu = cpumask_first(cpu_online_mask);
	for (int i = 0; i < 2; i++) {
		cpumask_set_cpu(w[i].cpu, &w[i].watch.cpus);
		INIT_WORK(&w[i].watch.work, count_report);
		scoped_guard(cpus_read_lock)
			resctrl_watch_add(&w[i].watch);
		if (kunit_add_action_or_reset(test, delete_watch, &w[i].watch))
			return -ENOMEM;

		KUNIT_EXPECT_FALSE(test, resctrl_watch_intact(&w[i].watch));
		arm(test, &w[i]);
		KUNIT_ASSERT_TRUE(test, resctrl_watch_restore(&w[i].watch));
	}

	test->priv = w;
	return 0;
}

static void expect_watch(struct kunit *test, struct test_watch *w, bool intact,
			 unsigned int reports)
{
	KUNIT_EXPECT_EQ(test, resctrl_watch_intact(&w->watch), intact);
	flush_work(&w->watch.work);
	KUNIT_EXPECT_EQ(test, w->reports, reports);
}

static void only_the_first_loss_is_reported(struct kunit *test)
{
	struct test_watch *w = test->priv;

	resctrl_cache_lost(w->cpu, "the %s", "first");
	expect_watch(test, w, false, 1);
	resctrl_cache_lost(w->cpu, "the second");
	expect_watch(test, w, false, 1);
	KUNIT_EXPECT_STREQ(test, w->watch.cause, "the first");
}

static void each_restoration_can_be_lost(struct kunit *test)
{
	struct test_watch *w = test->priv;

	for (int i = 1; i <= 3; i++) {
		resctrl_cache_lost(w->cpu, "a test");
		arm(test, w);
		expect_watch(test, w, false, i);
		KUNIT_EXPECT_TRUE(test, resctrl_watch_restore(&w->watch));
		expect_watch(test, w, true, i);
	}
}

static void restoring_what_is_intact_changes_nothing(struct kunit *test)
{
	struct test_watch *w = test->priv;

	arm(test, w);
	KUNIT_EXPECT_TRUE(test, resctrl_watch_restore(&w->watch));
	expect_watch(test, w, true, 0);
	KUNIT_EXPECT_EQ(test, resctrl_watch_changes(&w->watch), 0);
}

static void a_loss_while_loading_spoils_it(struct kunit *test)
{
	struct test_watch *w = test->priv;

	/* First an intact watch, and then a lost one */
	for (int i = 0; i < 2; i++) {
		arm(test, w);
		resctrl_cache_lost(w->cpu, "attempt %d", i);
		KUNIT_EXPECT_FALSE(test, resctrl_watch_restore(&w->watch));
		expect_watch(test, w, false, 1);
	}
	KUNIT_EXPECT_STREQ(test, w->watch.cause, "attempt 1");
}

static struct kunit_case watch_cases[] = {
	KUNIT_CASE(only_the_first_loss_is_reported),
	KUNIT_CASE(each_restoration_can_be_lost),
	KUNIT_CASE(restoring_what_is_intact_changes_nothing),
	KUNIT_CASE(a_loss_while_loading_spoils_it),
	{}
};

static void expect_lost(struct kunit *test, bool first, bool second)
{
	struct test_watch *w = test->priv;

	expect_watch(test, &w[0], !first, first);
	expect_watch(test, &w[1], !second, second);
}

static void flush_one_cpu(struct kunit *test)
{
	struct test_watch *w = test->priv;

	wbinvd_on_cpu(w->cpu);
	expect_lost(test, true, false);
}

static void flush_some_cpus(struct kunit *test)
{
	struct test_watch *w = test->priv;

	wbinvd_on_cpus_mask(&w[1].watch.cpus);
	expect_lost(test, false, true);
}

static void flush_all_cpus(struct kunit *test)
{
	wbinvd_on_all_cpus();
	expect_lost(test, true, true);
}

static void make_a_page_uncached(struct kunit *test)
{
	unsigned long page = (unsigned long)kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	bool flushes_all = !cpu_feature_enabled(X86_FEATURE_CLFLUSH);

	KUNIT_ASSERT_NE(test, page, 0);
	KUNIT_ASSERT_EQ(test, set_memory_uc(page, 1), 0);
	expect_lost(test, flushes_all, flushes_all);
	KUNIT_EXPECT_EQ(test, set_memory_wb(page, 1), 0);
}

static struct kunit_case flush_cases[] = {
	KUNIT_CASE(flush_one_cpu),
	KUNIT_CASE(flush_some_cpus),
	KUNIT_CASE(flush_all_cpus),
	KUNIT_CASE(make_a_page_uncached),
	{}
};

struct injection {
	struct kthread_work	work;
	u64			latency_ns;
};

static void inject(struct kthread_work *work)
{
	play_idle_precise(NSEC_PER_MSEC, container_of(work, struct injection, work)->latency_ns);
}

static void inject_idle(struct kunit *test, u64 latency_ns)
{
	struct injection injection = { .latency_ns = latency_ns };
	struct test_watch *w = test->priv;
	struct kthread_worker *worker;

	worker = kthread_run_worker_on_cpu(w->cpu, 0, "resctrl_kunit/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, worker);
	sched_set_fifo(worker->task);

	kthread_init_work(&injection.work, inject);
	kthread_queue_work(worker, &injection.work);
	kthread_destroy_worker(worker);
}

static void shallow_idle_is_harmless(struct kunit *test)
{
	inject_idle(test, RESCTRL_IDLE_LATENCY_US * NSEC_PER_USEC);
	expect_lost(test, false, false);
}

static void deep_idle_is_a_loss(struct kunit *test)
{
	inject_idle(test, U64_MAX);
	expect_lost(test, true, false);
}

static struct kunit_case idle_cases[] = {
	KUNIT_CASE(shallow_idle_is_harmless),
	KUNIT_CASE(deep_idle_is_a_loss),
	{}
};

static struct kunit_suite watch_suite = {
	.name		= "resctrl_watch",
	.init		= add_watches,
	.test_cases	= watch_cases,
};

static struct kunit_suite flush_suite = {
	.name		= "resctrl_watch_flush",
	.init		= add_watches,
	.test_cases	= flush_cases,
};

static struct kunit_suite idle_suite = {
	.name		= "resctrl_watch_idle",
	.init		= add_watches,
	.test_cases	= idle_cases,
};

kunit_test_suites(&watch_suite, &flush_suite, &idle_suite);
