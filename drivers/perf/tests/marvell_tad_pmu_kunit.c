// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the Marvell TAD PMU. The driver includes this file.
 *
 * RAM stands in for the registers. Offsets and values are spelled out here as
 * the hardware defines them, so that a wrong macro in the driver cannot agree
 * with itself.
 */

#include <kunit/device.h>
#include <kunit/test.h>

#define TEST_TADS	3
#define TEST_PMU_TYPE	42
#define TEST_ALLOC_ANY	0x1c
#define TEST_PARTID_EN	0x200

struct tad_test_page {
	u8 unused0[0x800];
	__le64 counter[8];
	u8 unused1[0xc0];
	__le64 control[8];
	u8 unused2[0x6c0];
};

static_assert(offsetof(struct tad_test_page, control) == 0x900);
static_assert(sizeof(struct tad_test_page) == 0x1000);

struct tad_test {
	struct tad_pmu tad_pmu;
	struct tad_region regions[TEST_TADS];
	struct tad_test_page pages[TEST_TADS];
	struct perf_event event;
	struct perf_event others[9];
};

static int tad_test_init(struct kunit *test)
{
	struct tad_test *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);

	if (!t)
		return -ENOMEM;

	for (int i = 0; i < TEST_TADS; i++)
		t->regions[i].base = (void __force __iomem *)&t->pages[i];
	t->tad_pmu.pmu.type = TEST_PMU_TYPE;
	t->tad_pmu.regions = t->regions;
	t->tad_pmu.region_cnt = TEST_TADS;
	t->tad_pmu.has_partid_filter = true;
	test->priv = t;

	return 0;
}

/* Fill in an event as perf core does before it calls the driver */
static void tad_test_prepare(struct tad_test *t, struct perf_event *event,
			     u64 config, u64 config1)
{
	memset(event, 0, sizeof(*event));
	event->attr.type = TEST_PMU_TYPE;
	event->attr.config = config;
	event->attr.config1 = config1;
	event->state = PERF_EVENT_STATE_INACTIVE;
	event->pmu = &t->tad_pmu.pmu;
	event->group_leader = event;
	INIT_LIST_HEAD(&event->sibling_list);
}

static int tad_test_open(struct tad_test *t, u64 config, u64 config1)
{
	tad_test_prepare(t, &t->event, config, config1);

	return tad_pmu_event_init(&t->event);
}

static void tad_test_run(struct kunit *test, struct perf_event *event, u64 config1)
{
	tad_test_prepare(test->priv, event, TEST_ALLOC_ANY, config1);
	KUNIT_ASSERT_EQ(test, tad_pmu_event_init(event), 0);
	KUNIT_ASSERT_EQ(test, tad_pmu_event_counter_add(event, PERF_EF_START), 0);
}

/* Play the hardware: @n events in each TAD, seen by every enabled counter */
static void tad_test_occur(struct tad_test *t, u64 n)
{
	for (int i = 0; i < TEST_TADS; i++) {
		for (int c = 0; c < 8; c++) {
			if (t->pages[i].control[c])
				le64_add_cpu(&t->pages[i].counter[c], n);
		}
	}
}

static u64 tad_test_count(struct perf_event *event)
{
	return local64_read(&event->count);
}

static void tad_test_expect_control(struct kunit *test, int counter, u64 value)
{
	struct tad_test *t = test->priv;

	for (int i = 0; i < TEST_TADS; i++)
		KUNIT_EXPECT_EQ_MSG(test, le64_to_cpu(t->pages[i].control[counter]),
				    value, "TAD %d, counter %d", i, counter);
}

/* Every TAD must hold @control while the event runs, and 0 afterwards */
static void tad_test_expect_encoding(struct kunit *test, u64 config,
				     u64 config1, u64 control)
{
	struct tad_test *t = test->priv;

	KUNIT_ASSERT_EQ_MSG(test, tad_test_open(t, config, config1), 0,
			    "config %#llx, config1 %#llx", config, config1);
	KUNIT_ASSERT_EQ(test, tad_pmu_event_counter_add(&t->event, PERF_EF_START), 0);
	tad_test_expect_control(test, t->event.hw.idx, control);
	tad_pmu_event_counter_del(&t->event, 0);
	tad_test_expect_control(test, t->event.hw.idx, 0);
}

static void tad_test_expect_einval(struct kunit *test, u64 config, u64 config1)
{
	KUNIT_EXPECT_EQ_MSG(test, tad_test_open(test->priv, config, config1), -EINVAL,
			    "config %#llx, config1 %#llx", config, config1);
}

static void tad_test_no_filter(struct kunit *test)
{
	for (u64 event = 0; event <= 0xff; event++)
		tad_test_expect_encoding(test, event, 0, event);
}

static void tad_test_partid_alone(struct kunit *test)
{
	tad_test_expect_encoding(test, TEST_ALLOC_ANY, 0x12, 0x951c);
	tad_test_expect_encoding(test, TEST_ALLOC_ANY, 0x1ff, 0xffd1c);

	for (u64 partid = 1; partid < 512; partid++)
		tad_test_expect_encoding(test, TEST_ALLOC_ANY, partid,
					 partid << 11 | 0x51c);
}

static void tad_test_partid_en(struct kunit *test)
{
	for (u64 partid = 0; partid < 512; partid++)
		tad_test_expect_encoding(test, TEST_ALLOC_ANY, TEST_PARTID_EN | partid,
					 partid << 11 | 0x51c);
}

static void tad_test_filterable_events(struct kunit *test)
{
	for (u64 event = 0x1a; event <= 0x20; event++)
		tad_test_expect_encoding(test, event, 0x12, 0x9500 | event);
}

static void tad_test_refuse_other_events(struct kunit *test)
{
	for (u64 event = 0; event <= 0xff; event++) {
		if (event >= 0x1a && event <= 0x20)
			continue;

		tad_test_expect_einval(test, event, 1);
		tad_test_expect_einval(test, event, TEST_PARTID_EN);
		tad_test_expect_einval(test, event, TEST_PARTID_EN | 1);
	}
}

static void tad_test_refuse_reserved_config1(struct kunit *test)
{
	for (int bit = 10; bit < 64; bit++) {
		tad_test_expect_einval(test, TEST_ALLOC_ANY, BIT_ULL(bit));
		tad_test_expect_einval(test, TEST_ALLOC_ANY,
				       BIT_ULL(bit) | TEST_PARTID_EN | 1);
	}
}

static void tad_test_refuse_without_filter(struct kunit *test)
{
	struct tad_test *t = test->priv;

	t->tad_pmu.has_partid_filter = false;

	for (u64 event = 0x1a; event <= 0x20; event++) {
		tad_test_expect_encoding(test, event, 0, event);
		for (int bit = 0; bit < 64; bit++)
			tad_test_expect_einval(test, event, BIT_ULL(bit));
	}
}

static void tad_test_refuse_other_pmu(struct kunit *test)
{
	struct tad_test *t = test->priv;

	/* Not -EINVAL, whatever config1 holds: core tries the next PMU */
	tad_test_prepare(t, &t->event, TEST_ALLOC_ANY, U64_MAX);
	t->event.attr.type = TEST_PMU_TYPE + 1;
	KUNIT_EXPECT_EQ(test, tad_pmu_event_init(&t->event), -ENOENT);
}

static void tad_test_refuse_unknown_config(struct kunit *test)
{
	struct tad_test *t = test->priv;
	u64 *unused[] = { &t->event.attr.config3, &t->event.attr.config4 };

	for (int bit = 8; bit < 64; bit++) {
		tad_test_expect_einval(test, BIT_ULL(bit) | TEST_ALLOC_ANY, 0);
		tad_test_expect_einval(test, BIT_ULL(bit) | TEST_ALLOC_ANY, 1);
	}

	for (int i = 0; i < ARRAY_SIZE(unused); i++) {
		for (int bit = 0; bit < 64; bit++) {
			tad_test_prepare(t, &t->event, TEST_ALLOC_ANY, 0);
			*unused[i] = BIT_ULL(bit);
			KUNIT_EXPECT_EQ_MSG(test, tad_pmu_event_init(&t->event), -EINVAL,
					    "config%d, bit %d", i + 3, bit);
		}
	}
}

static void tad_test_filter_per_counter(struct kunit *test)
{
	struct tad_test *t = test->priv;

	for (int i = 0; i < 8; i++)
		tad_test_run(test, &t->others[i], i);

	tad_test_expect_control(test, t->others[0].hw.idx, 0x1c);
	for (int i = 1; i < 8; i++)
		tad_test_expect_control(test, t->others[i].hw.idx, i << 11 | 0x51c);
}

static void tad_test_format_terms(struct kunit *test)
{
	struct device *dev = kunit_kzalloc(test, sizeof(*dev), GFP_KERNEL);
	umode_t (*mode)(struct kobject *kobj, struct attribute *attr, int n);
	struct tad_test *t = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, dev);
	dev_set_drvdata(dev, &t->tad_pmu.pmu);
	mode = tad_pmu_format_attr_group.is_visible;

	KUNIT_EXPECT_EQ(test, mode(&dev->kobj, &format_attr_event.attr, 0), 0444);
	KUNIT_EXPECT_EQ(test, mode(&dev->kobj, &format_attr_partid.attr, 1), 0444);
	KUNIT_EXPECT_EQ(test, mode(&dev->kobj, &format_attr_partid_en.attr, 2), 0444);

	t->tad_pmu.has_partid_filter = false;
	KUNIT_EXPECT_EQ(test, mode(&dev->kobj, &format_attr_event.attr, 0), 0444);
	KUNIT_EXPECT_EQ(test, mode(&dev->kobj, &format_attr_partid.attr, 1), 0);
	KUNIT_EXPECT_EQ(test, mode(&dev->kobj, &format_attr_partid_en.attr, 2), 0);
}

static void tad_test_read_sums_all_tads(struct kunit *test)
{
	struct tad_test *t = test->priv;

	tad_test_run(test, &t->event, 0);
	t->pages[0].counter[t->event.hw.idx] = cpu_to_le64(1);
	t->pages[1].counter[t->event.hw.idx] = cpu_to_le64(20);
	t->pages[2].counter[t->event.hw.idx] = cpu_to_le64(0x300000000);

	for (int reads = 0; reads < 2; reads++) {
		tad_pmu_event_counter_read(&t->event);
		KUNIT_EXPECT_EQ(test, tad_test_count(&t->event), 0x300000000 + 21);
	}
}

static void tad_test_counter_wraps(struct kunit *test)
{
	struct tad_test *t = test->priv;

	tad_test_run(test, &t->event, 0);
	tad_test_occur(t, U64_MAX - 4);
	tad_pmu_event_counter_read(&t->event);

	/* As PERF_EVENT_IOC_RESET does */
	local64_set(&t->event.count, 0);
	tad_test_occur(t, 10);
	tad_pmu_event_counter_read(&t->event);
	KUNIT_EXPECT_EQ(test, tad_test_count(&t->event), 10 * TEST_TADS);
}

static void tad_test_stop_and_start(struct kunit *test)
{
	struct tad_test *t = test->priv;

	tad_test_run(test, &t->event, 0x12);
	tad_test_occur(t, 1000);
	tad_pmu_event_counter_stop(&t->event, PERF_EF_UPDATE);
	KUNIT_EXPECT_EQ(test, t->event.hw.state, PERF_HES_STOPPED | PERF_HES_UPTODATE);
	KUNIT_EXPECT_EQ(test, tad_test_count(&t->event), 1000 * TEST_TADS);

	tad_test_occur(t, 500);
	tad_pmu_event_counter_start(&t->event, PERF_EF_RELOAD);
	KUNIT_EXPECT_EQ(test, t->event.hw.state, 0);
	tad_test_expect_control(test, t->event.hw.idx, 0x951c);

	/* A throttled event is stopped, and then stopped again by del */
	tad_test_occur(t, 10);
	tad_pmu_event_counter_stop(&t->event, 0);
	tad_pmu_event_counter_del(&t->event, 0);
	KUNIT_EXPECT_EQ(test, tad_test_count(&t->event), 1010 * TEST_TADS);
}

static void tad_test_counter_changes_hands(struct kunit *test)
{
	struct tad_test *t = test->priv;
	int first;

	tad_test_run(test, &t->event, 0);
	first = t->event.hw.idx;
	tad_test_occur(t, 1000);
	tad_pmu_event_counter_del(&t->event, 0);

	tad_test_run(test, &t->others[0], 0);
	KUNIT_ASSERT_EQ(test, t->others[0].hw.idx, first);
	tad_test_occur(t, 200);
	KUNIT_ASSERT_EQ(test, tad_pmu_event_counter_add(&t->event, PERF_EF_START), 0);
	tad_test_occur(t, 10);

	tad_pmu_event_counter_del(&t->event, 0);
	tad_pmu_event_counter_del(&t->others[0], 0);
	KUNIT_EXPECT_EQ(test, tad_test_count(&t->event), 1010 * TEST_TADS);
	KUNIT_EXPECT_EQ(test, tad_test_count(&t->others[0]), 210 * TEST_TADS);
}

/* Whatever firmware or an earlier kernel left */
static void tad_test_scramble(struct tad_test *t)
{
	for (int i = 0; i < TEST_TADS; i++) {
		for (int c = 0; c < 8; c++) {
			t->pages[i].counter[c] = cpu_to_le64(77777);
			t->pages[i].control[c] = cpu_to_le64(0x20);
		}
	}
}

static void tad_test_start_leaves_the_counter(struct kunit *test)
{
	struct tad_test *t = test->priv;

	tad_test_run(test, &t->event, 0);
	tad_test_occur(t, 1000);
	tad_pmu_event_counter_stop(&t->event, PERF_EF_UPDATE);
	tad_pmu_event_counter_start(&t->event, PERF_EF_RELOAD);

	for (int i = 0; i < TEST_TADS; i++)
		KUNIT_EXPECT_EQ(test, le64_to_cpu(t->pages[i].counter[t->event.hw.idx]), 1000);
}

static void tad_test_registers_lost(struct kunit *test)
{
	struct tad_test *t = test->priv;

	tad_test_run(test, &t->event, 0x12);
	tad_test_occur(t, 1000);
	tad_pmu_event_counter_del(&t->event, 0);

	tad_test_scramble(t);
	tad_pmu_reset(&t->tad_pmu);

	for (int c = 0; c < 8; c++)
		tad_test_expect_control(test, c, 0);

	KUNIT_ASSERT_EQ(test, tad_pmu_event_counter_add(&t->event, PERF_EF_START), 0);
	tad_test_occur(t, 10);
	tad_pmu_event_counter_del(&t->event, 0);
	KUNIT_EXPECT_EQ(test, tad_test_count(&t->event), 1010 * TEST_TADS);
}

static void tad_test_add_without_start(struct kunit *test)
{
	struct tad_test *t = test->priv;

	KUNIT_ASSERT_EQ(test, tad_test_open(t, TEST_ALLOC_ANY, 0), 0);
	KUNIT_ASSERT_EQ(test, tad_pmu_event_counter_add(&t->event, 0), 0);
	KUNIT_EXPECT_TRUE(test, t->event.hw.state & PERF_HES_STOPPED);
	tad_test_expect_control(test, t->event.hw.idx, 0);
}

static void tad_test_ninth_event_waits(struct kunit *test)
{
	struct tad_test *t = test->priv;

	for (int i = 0; i < 8; i++)
		tad_test_run(test, &t->others[i], 0);

	KUNIT_ASSERT_EQ(test, tad_test_open(t, TEST_ALLOC_ANY, 0), 0);
	KUNIT_EXPECT_EQ(test, tad_pmu_event_counter_add(&t->event, PERF_EF_START), -EAGAIN);

	tad_pmu_event_counter_del(&t->others[5], 0);
	KUNIT_ASSERT_EQ(test, tad_pmu_event_counter_add(&t->event, PERF_EF_START), 0);
	KUNIT_EXPECT_EQ(test, t->event.hw.idx, t->others[5].hw.idx);
}

/* Offer nine TAD events to a leader of @pmu. Returns how many it took. */
static int tad_test_fill_group(struct kunit *test, struct pmu *pmu)
{
	struct perf_event_context *ctx = kunit_kzalloc(test, sizeof(*ctx), GFP_KERNEL);
	struct tad_test *t = test->priv;
	struct perf_event *leader = &t->event;
	int taken, ret = 0;

	KUNIT_ASSERT_NOT_NULL(test, ctx);
	tad_test_prepare(t, leader, TEST_ALLOC_ANY, 0);
	leader->pmu = pmu;
	leader->ctx = ctx;

	mutex_init(&ctx->mutex);
	mutex_lock(&ctx->mutex);
	for (taken = 0; taken < ARRAY_SIZE(t->others); taken++) {
		struct perf_event *event = &t->others[taken];

		tad_test_prepare(t, event, TEST_ALLOC_ANY, 0);
		event->group_leader = leader;
		ret = tad_pmu_event_init(event);
		if (ret)
			break;
		list_add_tail(&event->sibling_list, &leader->sibling_list);
	}
	mutex_unlock(&ctx->mutex);
	KUNIT_EXPECT_EQ(test, ret, -EINVAL);

	return taken;
}

static void tad_test_group_size(struct kunit *test)
{
	struct pmu *software = kunit_kzalloc(test, sizeof(*software), GFP_KERNEL);
	struct tad_test *t = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, software);
	KUNIT_EXPECT_EQ(test, tad_test_fill_group(test, &t->tad_pmu.pmu), 7);
	KUNIT_EXPECT_EQ(test, tad_test_fill_group(test, software), 8);
}

static const struct tad_test_layout {
	const char *name;
	u64 window;
	u32 tad_cnt;
	u32 page_size;
	u32 pmu_page_size;
	int result;
} tad_test_layouts[] = {
	{ "CN10KA", 0x30000000, 48, 0x1000000, 0x1000, 0 },
	{ "Odyssey", 0x5a000000, 90, 0x1000000, 0x1000, 0 },
	{ "binding example", 0x1000, 1, 0x1000, 0x1000, 0 },
	{ "last page just fits", 0x2f001000, 48, 0x1000000, 0x1000, 0 },
	{ "registers just fit", 0x940, 1, 0x940, 0x940, 0 },
	{ "window over 4 GiB", 0x101000000, 257, 0x1000000, 0x1000, 0 },
	{ "one byte short", 0x2f000fff, 48, 0x1000000, 0x1000, -EINVAL },
	{ "one TAD too many", 0x30000000, 49, 0x1000000, 0x1000, -EINVAL },
	{ "empty window", 0, 1, 0x1000, 0x1000, -EINVAL },
	{ "no TADs", BIT_ULL(62), 0, 0x1000000, 0x1000, -EINVAL },
	{ "no page size", 0x30000000, 48, 0, 0x1000, -EINVAL },
	{ "no PMU page size", 0x30000000, 48, 0x1000000, 0, -EINVAL },
	{ "registers cut off", 0x30000000, 48, 0x1000000, 0x93f, -EINVAL },
	{ "PMU pages overlap", 0x30000000, 48, 0x800, 0x1000, -EINVAL },
	{ "unaligned TADs", 0x30000000, 48, 0x1004, 0x1000, -EINVAL },
	{ "product overflows", 0x30000000, 257, 0x1000000, 0x1000, -EINVAL },
	{ "sum overflows", 0x30000000, 2, 0xfffff000, 0x1000, -EINVAL },
	{ "largest values", 0x30000000, U32_MAX, 0xfffffff8, 0xfffffff8, -EINVAL },
};

KUNIT_ARRAY_PARAM_DESC(tad_test_layout, tad_test_layouts, name);

static void tad_test_layout(struct kunit *test)
{
	const struct tad_test_layout *layout = test->param_value;
	struct resource res = DEFINE_RES_MEM(0x87e280000000, layout->window);
	struct device *dev = kunit_device_register(test, "tad-test");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	KUNIT_EXPECT_EQ(test, layout->result,
			tad_pmu_check_layout(dev, &res, layout->tad_cnt, layout->page_size,
					     layout->pmu_page_size));
}

static struct kunit_case tad_test_cases[] = {
	KUNIT_CASE(tad_test_no_filter),
	KUNIT_CASE(tad_test_partid_alone),
	KUNIT_CASE(tad_test_partid_en),
	KUNIT_CASE(tad_test_filterable_events),
	KUNIT_CASE(tad_test_refuse_other_events),
	KUNIT_CASE(tad_test_refuse_reserved_config1),
	KUNIT_CASE(tad_test_refuse_without_filter),
	KUNIT_CASE(tad_test_refuse_other_pmu),
	KUNIT_CASE(tad_test_refuse_unknown_config),
	KUNIT_CASE(tad_test_filter_per_counter),
	KUNIT_CASE(tad_test_format_terms),
	KUNIT_CASE(tad_test_read_sums_all_tads),
	KUNIT_CASE(tad_test_counter_wraps),
	KUNIT_CASE(tad_test_stop_and_start),
	KUNIT_CASE(tad_test_counter_changes_hands),
	KUNIT_CASE(tad_test_start_leaves_the_counter),
	KUNIT_CASE(tad_test_registers_lost),
	KUNIT_CASE(tad_test_add_without_start),
	KUNIT_CASE(tad_test_ninth_event_waits),
	KUNIT_CASE(tad_test_group_size),
	KUNIT_CASE_PARAM(tad_test_layout, tad_test_layout_gen_params),
	{}
};

static struct kunit_suite tad_test_suite = {
	.name = "marvell_tad_pmu",
	.init = tad_test_init,
	.test_cases = tad_test_cases,
};

kunit_test_suite(tad_test_suite);
