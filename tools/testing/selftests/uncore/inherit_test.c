// SPDX-License-Identifier: GPL-2.0
/*
 * A software event that leads a hardware one is a guest in that PMU's context, which
 * its inherited copies use too. No uncore PMU takes a task's events, so use the core's.
 */
#define _GNU_SOURCE

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kselftest_harness.h"

#define PAGES	1000

/* Fault the pages in, so many @generations down. Returns 0 on success. */
static int fault_pages_in(int generations)
{
	long size = sysconf(_SC_PAGESIZE);
	char *pages;
	int status;

	if (generations) {
		if (!fork())
			_exit(fault_pages_in(generations - 1));
		return wait(&status) < 0 || status;
	}

	pages = mmap(NULL, PAGES * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		return 1;
	madvise(pages, PAGES * size, MADV_NOHUGEPAGE);
	for (int page = 0; page < PAGES; page++)
		pages[page * size] = 1;
	return 0;
}

TEST(guest_counts_a_grandchild)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.inherit = 1,
	};
	__u64 faults;
	int guest;

	guest = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (guest < 0)
		SKIP(return, "cannot count page faults: %m");

	/* It stays disabled, so that the group needs no counter. */
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.disabled = 1;
	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		SKIP(return, "cannot count cycles: %m");
	ASSERT_GE(syscall(SYS_perf_event_open, &attr, 0, -1, guest, 0), 0);

	ASSERT_EQ(0, fault_pages_in(2));
	ASSERT_EQ(sizeof(faults), read(guest, &faults, sizeof(faults)));
	EXPECT_GE(faults, PAGES);
	EXPECT_LT(faults, 2 * PAGES);
}

TEST_HARNESS_MAIN
