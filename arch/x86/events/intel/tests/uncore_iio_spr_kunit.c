// SPDX-License-Identifier: GPL-2.0
/* Tests for the I/O stacks of Sapphire Rapids XCC */

#include <kunit/test.h>

#include <asm/cpu_device_id.h>

#include "../uncore.h"

static int unit_of(unsigned int bus_index)
{
	return uncore_iio_stack_to_unit(INTEL_SAPPHIRERAPIDS_X, bus_index);
}

/* PCIe stack n has bus index n + 1. A Xeon 8480+ had cards in these four. */
static void xeon_8480(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, unit_of(1), 2);	/* uncore_iio_5 */
	KUNIT_EXPECT_EQ(test, unit_of(2), 4);	/* uncore_iio_7 */
	KUNIT_EXPECT_EQ(test, unit_of(3), 6);	/* uncore_iio_11 */
	KUNIT_EXPECT_EQ(test, unit_of(5), 9);	/* uncore_iio_2 */
}

/* One DMI stack and five for PCIe, and after a gap four for accelerators */
static void other_buses_have_no_unit(struct kunit *test)
{
	for (int index = 0; index < 32; index++)
		KUNIT_EXPECT_EQ_MSG(test, unit_of(index) >= 0, !!(0xf3f & BIT(index)),
				    "bus index %d", index);
}

static struct kunit_case uncore_iio_spr_cases[] = {
	KUNIT_CASE(xeon_8480),
	KUNIT_CASE(other_buses_have_no_unit),
	{}
};

static struct kunit_suite uncore_iio_spr_suite = {
	.name = "intel_uncore_iio_spr",
	.test_cases = uncore_iio_spr_cases,
};

kunit_test_suite(uncore_iio_spr_suite);
