// SPDX-License-Identifier: GPL-2.0
/* Tests for the I/O stacks of Sapphire Rapids XCC */

#include <kunit/test.h>

#include <asm/cpu_device_id.h>

#include "../uncore.h"

static int unit_of(unsigned int bus_index)
{
	return uncore_iio_stack_to_unit(INTEL_SAPPHIRERAPIDS_X, bus_index);
}

/* In the order of pcm's table */
static void dmi_and_pcie_units(struct kunit *test)
{
	static const int units[] = { 1, 2, 4, 6, 7, 9 };

	for (int index = 0; index < ARRAY_SIZE(units); index++)
		KUNIT_EXPECT_EQ(test, unit_of(index), units[index]);
}

/* One DMI stack and five for PCIe, and after a gap four for accelerators */
static void other_buses_have_no_unit(struct kunit *test)
{
	for (int index = 0; index < 32; index++)
		KUNIT_EXPECT_EQ_MSG(test, unit_of(index) >= 0, !!(0xf3f & BIT(index)),
				    "bus index %d", index);
}

static struct kunit_case uncore_iio_spr_cases[] = {
	KUNIT_CASE(dmi_and_pcie_units),
	KUNIT_CASE(other_buses_have_no_unit),
	{}
};

static struct kunit_suite uncore_iio_spr_suite = {
	.name = "intel_uncore_iio_spr",
	.test_cases = uncore_iio_spr_cases,
};

kunit_test_suite(uncore_iio_spr_suite);
