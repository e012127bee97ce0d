// SPDX-License-Identifier: GPL-2.0
/* Tests for the translation of an I/O stack's id into its unit of counters */

#include <kunit/test.h>

#include <asm/cpu_device_id.h>

#include "../uncore.h"

/* More than any register can name */
#define STACK_IDS	64

#define NO_STACK	(-1)

/* One die of a real machine. Firmware numbers the buses in its own order of the ids. */
struct machine {
	const char *name;
	u32 vfm;
	int stacks;
	int bus_of_stack[6];
	int bus_of_pmu[6];
};

static const struct machine machines[] = {
	{
		"Ice Lake, die 0", INTEL_ICELAKE_X, 6,
		{ 0x00, 0x16, 0x30, NO_STACK, 0x4a, 0x64 },
		{ 0x16, 0x30, NO_STACK, 0x4a, 0x64, 0x00 },
	}, {
		"Ice Lake, die 1", INTEL_ICELAKE_X, 6,
		{ 0x80, 0x97, 0xb0, NO_STACK, 0xc9, 0xe2 },
		{ 0x97, 0xb0, NO_STACK, 0xc9, 0xe2, 0x80 },
	}, {
		"Snow Ridge", INTEL_ATOM_TREMONT_D, 5,
		{ 0x00, 0x14, 0xe3, 0xeb, 0xf3 },
		{ 0xf3, 0x00, 0xeb, 0xe3, 0x14 },
	},
};

KUNIT_ARRAY_PARAM_DESC(machines, machines, name);

static void real_machine(struct kunit *test)
{
	const struct machine *m = test->param_value;

	for (int stack = 0; stack < m->stacks; stack++) {
		int unit = uncore_iio_stack_to_unit(m->vfm, stack);

		KUNIT_ASSERT_GE(test, unit, 0);
		KUNIT_ASSERT_LT(test, unit, m->stacks);
		KUNIT_EXPECT_EQ(test, m->bus_of_pmu[unit], m->bus_of_stack[stack]);
	}
	for (int stack = m->stacks; stack < STACK_IDS; stack++)
		KUNIT_EXPECT_EQ(test, uncore_iio_stack_to_unit(m->vfm, stack), -ENOENT);
}

static void ids_are_not_truncated(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, uncore_iio_stack_to_unit(INTEL_ICELAKE_X, 256), -ENOENT);
	KUNIT_EXPECT_EQ(test, uncore_iio_stack_to_unit(INTEL_ICELAKE_X, UINT_MAX), -ENOENT);
}

/* The units of a model are 0 to some n, and each has one stack. */
static void each_unit_once(struct kunit *test)
{
	for (int model = 0; model < 256; model++) {
		u64 units = 0;

		for (int stack = 0; stack < STACK_IDS; stack++) {
			int unit = uncore_iio_stack_to_unit(IFM(6, model), stack);

			if (unit < 0)
				continue;
			KUNIT_EXPECT_FALSE_MSG(test, units & BIT_ULL(unit), "model %#x", model);
			units |= BIT_ULL(unit);
		}
		KUNIT_EXPECT_EQ_MSG(test, units & (units + 1), 0, "model %#x", model);
	}
}

static void unknown_model_is_not_guessed(struct kunit *test)
{
	static const u32 unknown[] = {
		INTEL_EMERALDRAPIDS_X, INTEL_GRANITERAPIDS_X, INTEL_ICELAKE_L,
		VFM_MAKE(X86_VENDOR_AMD, 6, VFM_MODEL(INTEL_ICELAKE_X)),
	};

	for (int i = 0; i < ARRAY_SIZE(unknown); i++) {
		for (int stack = 0; stack < STACK_IDS; stack++)
			KUNIT_EXPECT_EQ(test, uncore_iio_stack_to_unit(unknown[i], stack), -ENOENT);
	}
}

static struct kunit_case uncore_iio_cases[] = {
	KUNIT_CASE_PARAM(real_machine, machines_gen_params),
	KUNIT_CASE(ids_are_not_truncated),
	KUNIT_CASE(each_unit_once),
	KUNIT_CASE(unknown_model_is_not_guessed),
	{}
};

static struct kunit_suite uncore_iio_suite = {
	.name = "intel_uncore_iio",
	.test_cases = uncore_iio_cases,
};

kunit_test_suite(uncore_iio_suite);
