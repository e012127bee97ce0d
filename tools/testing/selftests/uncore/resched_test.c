// SPDX-License-Identifier: GPL-2.0
/* Which group gets an uncore PMU's counters when it starts beside others */
#define _GNU_SOURCE

#include "uncore.h"

#define OFTEN_MS	5
#define SELDOM_MS	1000

#define START(leader)	OPEN(enabled(self->attr), self->owner, leader)

static struct perf_event_attr enabled(struct perf_event_attr attr)
{
	attr.disabled = 0;
	return attr;
}

/* Take every counter. Returns the first event. */
static int fill(struct __test_metadata *_metadata, struct _test_data_uncore *self, int rotation_ms)
{
	int counters = count_counters(_metadata, self), first;

	ASSERT_EQ(0, write_number(self->dir, MUX_INTERVAL, rotation_ms));
	first = START(-1);
	while (--counters > 0)
		START(-1);
	return first;
}

static void expect_always_on(struct __test_metadata *_metadata, int fd)
{
	struct reading reading;

	EXPECT_TRUE(COUNTS(fd));
	reading = READ(fd);
	EXPECT_EQ(reading.enabled, reading.running)
		TH_LOG("it had to wait");
}

TEST_F(uncore, waits_its_turn)
{
	struct reading reading;
	int fd;

	fill(_metadata, self, OFTEN_MS);
	fd = START(-1);
	ASSERT_TRUE(GETS_A_TURN(fd));
	EXPECT_TRUE(COUNTS(fd));

	/* If it went on at once, it has to make way in its turn. */
	for (int i = 0; i < 1000; i++) {
		reading = READ(fd);
		if (reading.running < reading.enabled)
			break;
		usleep(1000 * OFTEN_MS);
	}
	EXPECT_LT(reading.running, reading.enabled);
}

/* Its group is running, and another is waiting. */
TEST_F(uncore, sibling_joins_at_once)
{
	int leader = fill(_metadata, self, SELDOM_MS);

	START(-1);
	expect_always_on(_metadata, START(leader));
	expect_always_on(_metadata, leader);
}

TEST_F(uncore, pinned_goes_first)
{
	fill(_metadata, self, SELDOM_MS);
	self->attr.pinned = 1;
	expect_always_on(_metadata, START(-1));
}

/* The rotation that was due has not happened yet. */
TEST_F(uncore, takes_a_free_counter)
{
	int first = fill(_metadata, self, SELDOM_MS);

	close(START(-1));
	close(first);
	expect_always_on(_metadata, START(-1));
}

static bool shares_counters(const struct _fixture_variant_uncore *pmu)
{
	return !pmu->free_running;
}

int main(int argc, char **argv)
{
	return run_on_pmus(argc, argv, "a known uncore PMU", shares_counters);
}
