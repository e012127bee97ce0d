// SPDX-License-Identifier: GPL-2.0
/* Fail each allocation of each operation in turn. Boot with kmemleak=on. */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cpu.h"
#include "faults.h"
#include "file.h"
#include "leaks.h"
#include "lines.h"
#include "region.h"
#include "tap.h"

/* The allocation to fail in the operation under test, and in none of the steps around it */
static int nth;

static void arm(void)
{
	fail_nth = nth;
	begin_attempt();
}

static void disarm(void)
{
	end_attempt(0);
	fail_nth = 0;
}

static int faulty_write(const char *path, const char *text)
{
	int error;

	fail_nth = nth;
	error = poke(text, "%s", path);
	fail_nth = 0;
	return error;
}

static int enter_setup(void)
{
	int error;

	mkdir(GROUP, 0755);
	error = faulty_write(GROUP "/mode", "pseudo-locksetup\n");
	expect_text(read_text(GROUP "/mode"), error ? "shareable\n" : "pseudo-locksetup\n",
		    "the mode");
	return error;
}

static int lock(void)
{
	int error;

	make_setup_group(GROUP_NAME);
	error = faulty_write(GROUP "/schemata", cache.level == 2 ? "L2:1=1\n" : "L3:1=1\n");
	expect_text(read_text(GROUP "/mode"), error ? "pseudo-locksetup\n" : "pseudo-locked\n",
		    "the mode");
	expect_eq(!access(STATE, F_OK), !error && HAS_STATE, "whether there is a state");
	if (error)
		expect_errno(try_lock(), 0, "locking again");
	return error;
}

static int relock(void)
{
	int error;

	lock_region(SMALLEST);
	cycle_cpu(OTHER_CPU);
	error = faulty_write(STATE, "locked\n");
	expect_state(error ? "evicted" : "locked");
	expect_errno(try_relock(), 0, "locking once more");
	return error;
}

static int map(void)
{
	char *memory = MAP_FAILED;
	int fd, error;

	lock_region(SMALLEST);
	run_on(OTHER_CPU);
	arm();
	fd = open(DEVICE, O_RDWR);
	if (fd >= 0)
		memory = mmap(NULL, region_lines * LINE_SIZE, PROT_READ, MAP_SHARED, fd, 0);
	error = memory == MAP_FAILED ? errno : 0;
	disarm();
	run_on(0);
	munmap(memory, region_lines * LINE_SIZE);
	close(fd);
	return error;
}

static int measure_once(void)
{
	int error;

	lock_region(SMALLEST);
	/* It allocates its events on the region's CPU, in whichever worker is free. */
	choose_victims(false, "kworker/2:");
	error = faulty_write(MEASURE, cache.level == 2 ? "2" : "3");
	expect_eq(!*read_text(MEASURE), !!error, "whether there is no result");
	expect_errno(try_measure(cache.level), 0, "measuring again");
	return error;
}

static int read_result(void)
{
	char text[256] = "";
	int fd, error;

	lock_region(SMALLEST);
	expect_errno(try_measure(cache.level), 0, "measuring");
	arm();
	fd = open(MEASURE, O_RDONLY);
	error = fd < 0 || read(fd, text, sizeof(text) - 1) < 0 ? errno : 0;
	disarm();
	close(fd);
	expect_text(text, error ? "" : read_text(MEASURE), "the result");
	return error;
}

static int faulty_removal(int (*function)(void))
{
	int error;

	lock_region(SMALLEST);
	arm();
	error = function();
	disarm();
	return error;
}

static int remove_region(void)
{
	return faulty_removal(do_rmdir);
}

static int unmount(void)
{
	return faulty_removal(unmount_resctrl);
}

enum operation { SETUP, LOCK, RELOCK, MAP, MEASURE_ONCE, READ, RMDIR, UMOUNT };

static int (* const operations[])(void) = {
	enter_setup, lock, relock, map, measure_once, read_result, remove_region, unmount,
};

static void fail_each(int operation)
{
	int failures = 0, last = 0;

	if (!aim_faults(0, ~0UL))
		errx(1, "this kernel cannot fail allocations");
	choose_victims(true, NULL);

	do {
		int error;

		set_up();
		reserve(SMALLEST);
		nth++;
		fault_injected = false;
		error = operations[operation]();
		if (fault_injected)
			last = nth;
		else
			expect_errno(error, 0, "the operation without a fault");
		failures += !!error;

		do_rmdir();
		/* The driver core misplaces or leaves a node whose name it could not allocate. */
		unlink(DEVICE);
		unlink("/dev/region");
		/* The number of allocations varies a little, and a new worker may step in. */
	} while (nth < last + 3);

	expect_lockable();
	result("%d allocations, of which %d are fatal", last, failures);
	expect_range(failures, 1, last, "the failures");
}

int main(int argc, char **argv)
{
	static const struct tap_case cases[] = {
		{ "setup", fail_each, SETUP },
		{ "lock", fail_each, LOCK },
		{ "relock", fail_each, RELOCK },
		{ "map", fail_each, MAP },
		{ "measure", fail_each, MEASURE_ONCE },
		{ "read", fail_each, READ },
		{ "rmdir", fail_each, RMDIR },
		{ "umount", fail_each, UMOUNT },
		{ "nothing_leaked", nothing_leaked, 0 },
		{}
	};

	return tap_run(cases, argv);
}
