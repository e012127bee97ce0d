// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the 64-bit counters of the Odyssey's and CN20K's DDR PMU. The
 * driver includes this file. RAM stands in for the registers.
 */

#include <kunit/test.h>
#include <linux/sizes.h>

struct ddr_test {
	struct cn10k_ddr_pmu ddr;
	struct perf_event event;
};

static const struct ddr_test_chip {
	const char *name;
	const struct ddr_pmu_platform_data *p_data;
} ddr_test_chips[] = {
	{ "odyssey", &odyssey_ddr_pmu_pdata },
	{ "cn20k", &cn20k_ddr_pmu_pdata },
};

KUNIT_ARRAY_PARAM_DESC(ddr_test_chip, ddr_test_chips, name);

static struct ddr_test *ddr_test_open(struct kunit *test, u64 config)
{
	struct ddr_test *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);
	const struct ddr_test_chip *chip = test->param_value;
	void *registers = kunit_kzalloc(test, SZ_256K, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, t);
	KUNIT_ASSERT_NOT_NULL(test, registers);
	t->ddr.base = (void __force __iomem *)registers;
	t->ddr.p_data = chip->p_data;
	t->ddr.ops = &ddr_pmu_ody_ops;

	t->event.attr.config = config;
	t->event.pmu = &t->ddr.pmu;
	t->event.group_leader = &t->event;
	KUNIT_ASSERT_EQ(test, cn10k_ddr_perf_event_init(&t->event), 0);

	return t;
}

/* Play the first generic counter, which a start clears, and which stops at its maximum */
static void ddr_test_occur(struct ddr_test *t, u64 n)
{
	void __iomem *start = t->ddr.base + t->ddr.p_data->cnt_start_op_ctrl;
	void __iomem *counter = t->ddr.base + t->ddr.p_data->cnt_base;
	u64 value = readq(start) ? 0 : readq(counter);

	writeq(0, start);
	writeq(value + min(n, U64_MAX - value), counter);
}

static u64 ddr_test_read(struct ddr_test *t)
{
	cn10k_ddr_perf_event_update(&t->event);

	return local64_read(&t->event.count);
}

static void ddr_test_half_full(struct kunit *test)
{
	struct ddr_test *t = ddr_test_open(test, EVENT_HIF_RD);

	KUNIT_ASSERT_EQ(test, cn10k_ddr_perf_event_add(&t->event, PERF_EF_START), 0);
	ddr_test_occur(t, BIT_ULL(63) + 5);
	KUNIT_EXPECT_EQ(test, ddr_test_read(t), BIT_ULL(63) + 5);
	ddr_test_occur(t, 7);
	KUNIT_EXPECT_EQ(test, ddr_test_read(t), BIT_ULL(63) + 12);

	/* The count wraps. Without a restart the counter would have stopped. */
	ddr_test_occur(t, BIT_ULL(63));
	KUNIT_EXPECT_EQ(test, ddr_test_read(t), 12);
}

static void ddr_test_throttled(struct kunit *test)
{
	struct ddr_test *t = ddr_test_open(test, EVENT_HIF_RD);

	KUNIT_ASSERT_EQ(test, cn10k_ddr_perf_event_add(&t->event, PERF_EF_START), 0);
	ddr_test_occur(t, 1000);
	cn10k_ddr_perf_event_stop(&t->event, 0);
	cn10k_ddr_perf_event_start(&t->event, 0);
	ddr_test_occur(t, 30);
	KUNIT_EXPECT_EQ(test, ddr_test_read(t), 1030);
}

static void ddr_test_free_running(struct kunit *test)
{
	struct ddr_test *t = ddr_test_open(test, EVENT_DDR_READS);
	void __iomem *counter = t->ddr.base + t->ddr.p_data->cnt_value_rd_op;

	writeq(U64_MAX - 9, counter);
	KUNIT_ASSERT_EQ(test, cn10k_ddr_perf_event_add(&t->event, PERF_EF_START), 0);
	writeq(20, counter);
	KUNIT_EXPECT_EQ(test, ddr_test_read(t), 30);
}

static struct kunit_case ddr_test_cases[] = {
	KUNIT_CASE_PARAM(ddr_test_half_full, ddr_test_chip_gen_params),
	KUNIT_CASE_PARAM(ddr_test_throttled, ddr_test_chip_gen_params),
	KUNIT_CASE_PARAM(ddr_test_free_running, ddr_test_chip_gen_params),
	{}
};

static struct kunit_suite ddr_test_suite = {
	.name = "marvell_ddr_pmu",
	.test_cases = ddr_test_cases,
};

kunit_test_suite(ddr_test_suite);
