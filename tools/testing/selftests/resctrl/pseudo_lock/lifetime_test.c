// SPDX-License-Identifier: GPL-2.0
/* A pseudo-locked region against rmdir, umount, signals, CPU hotplug and wrong schemata */

#include "pseudo_lock.h"

#define STILL_OPEN	" (removed, but still open or mapped)"
#define MAX_REGION	(4 << 20)

static void expect_lockable(struct __test_metadata *_metadata)
{
	if (access(RESCTRL "/info", F_OK))
		ASSERT_EQ(0, mount_resctrl());
	if (access(GROUP, F_OK))
		ASSERT_EQ(0, prepare());
	ASSERT_EQ(0, lock())
		TH_LOG("locking fails: %s", last_status());
	ASSERT_EQ(0, remove_group());
}

static int lock_and_open(struct __test_metadata *_metadata)
{
	int fd;

	ASSERT_EQ(0, lock());
	fd = open(DEVICE, O_RDWR);
	ASSERT_LE(0, fd);
	return fd;
}

static char *map_page(struct __test_metadata *_metadata)
{
	int fd = open(DEVICE, O_RDWR);
	char *page;

	ASSERT_LE(0, fd);
	ASSERT_EQ(0, run_on(cache.cpu));
	page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, page)
		TH_LOG("mmap() fails: %s", strerror(errno));
	close(fd);
	return page;
}

static void need_two_caches(struct __test_metadata *_metadata)
{
	if (cache.home_id == cache.id)
		SKIP(_exit(0), "This needs a second cache");
}

static void need_monitoring(struct __test_metadata *_metadata)
{
	if (access(RESCTRL "/mon_groups", F_OK))
		SKIP(_exit(0), "This machine has no cache monitoring");
}

static int leave_setup(void)
{
	return set_mode(GROUP, "shareable");
}

TEST_F(region, lock_and_remove)
{
	expect_lockable(_metadata);
	expect_lockable(_metadata);
}

TEST_F(region, too_large)
{
	int ways = MAX_REGION / (cache.size / cache.ways) + 1;
	unsigned int mask = (1U << ways) - 1;

	if (ways >= cache.ways)
		SKIP(return, "This cache has no room for too large a region");
	ASSERT_EQ(0, set_masks(RESCTRL, cache.full_mask & ~mask));
	ASSERT_EQ(E2BIG, put(GROUP "/schemata",
			     format("L%d:%d=%x\n", cache.level, cache.id, mask)));
	expect_lockable(_metadata);
}

TEST_F(region, trailing_semicolon)
{
	ASSERT_EQ(0, put(GROUP "/schemata", format("L%d:%d=1; \r\n", cache.level, cache.id)));
	ASSERT_STREQ("pseudo-locked", get(GROUP "/mode"));
}

TEST_F(region, minor_zero)
{
	ASSERT_EQ(0, lock());
	ASSERT_EQ(0, enter_setup(OTHER));
	map_page(_metadata);
}

static int make_exclusive(void)
{
	return leave_setup() ?: set_masks(GROUP, 1) ?: set_mode(GROUP, "exclusive");
}

static void leave_setup_onto(struct __test_metadata *_metadata, int (*take_way)(void))
{
	/* This group starts with every bit that is unused. */
	ASSERT_EQ(0, enter_setup(OTHER));
	ASSERT_EQ(0, take_way());

	ASSERT_EQ(EINVAL, set_mode(OTHER, "shareable"))
		TH_LOG("it is %s, with %s", get(OTHER "/mode"), get(OTHER "/schemata"));
	ASSERT_EQ(0, remove_group());
	ASSERT_EQ(0, set_mode(OTHER, "shareable"));
}

TEST_F(region, leave_setup_onto_locked_ways)
{
	leave_setup_onto(_metadata, lock);
}

TEST_F(region, leave_setup_onto_exclusive_ways)
{
	leave_setup_onto(_metadata, make_exclusive);
}

static void move_monitor_group(struct __test_metadata *_metadata)
{
	int error;

	need_monitoring(_metadata);
	ASSERT_EQ(0, mkdir(RESCTRL "/mon_groups/moved", 0755));
	error = rename(RESCTRL "/mon_groups/moved", GROUP "/mon_groups/moved") ? errno : 0;
	ASSERT_EQ(EPERM, error)
		TH_LOG("%s", outcome(error));
}

TEST_F(region, move_monitor_group)
{
	ASSERT_EQ(0, lock());
	move_monitor_group(_metadata);
}

TEST_F(region, move_monitor_group_into_setup)
{
	move_monitor_group(_metadata);
}

static int read_mon_data(void)
{
	glob_t files;

	if (glob(GROUP "/mon_data/*/*", 0, NULL, &files))
		return -1;
	return try_read(files.gl_pathv[0]);
}

static void expect_unmonitored(struct __test_metadata *_metadata, const char *mode)
{
	int error;

	need_monitoring(_metadata);
	error = read_mon_data();
	ASSERT_EQ(EINVAL, error)
		TH_LOG("%s", error ? strerror(error) : "it reads the RMID that it gave up");
	ASSERT_STREQ(format("A %s group is not monitored", mode), last_status());
	ASSERT_EQ(EINVAL, try_read(GROUP "/mon_hw_id"));
	ASSERT_EQ(0, try_read(RESCTRL "/mon_hw_id"));
}

TEST_F(region, unmonitored)
{
	ASSERT_EQ(0, lock());
	expect_unmonitored(_metadata, "pseudo-locked");
	ASSERT_EQ(EINVAL, try_read(GROUP "/ctrl_hw_id"));
}

TEST_F(region, unmonitored_in_setup)
{
	expect_unmonitored(_metadata, "pseudo-locksetup");
	ASSERT_EQ(0, try_read(GROUP "/ctrl_hw_id"));
	ASSERT_EQ(0, leave_setup());
	ASSERT_EQ(0, read_mon_data());
}

/* @rest follows what would lock the region. */
static void expect_refused(struct __test_metadata *_metadata, const char *rest)
{
	char *text = strdupa(format("L%d:%d=1%s\n", cache.level, cache.id, rest));
	char *masks;

	/* A group in setup does not show them. */
	ASSERT_EQ(0, leave_setup());
	masks = strdupa(get(GROUP "/schemata"));
	ASSERT_EQ(0, enter_setup(GROUP));

	ASSERT_EQ(EINVAL, put(GROUP "/schemata", text))
		TH_LOG("it is %s, with only %s", get(GROUP "/mode"), get(GROUP "/schemata"));
	ASSERT_EQ(0, leave_setup());
	ASSERT_STREQ(masks, get(GROUP "/schemata"));
	ASSERT_EQ(0, enter_setup(GROUP));
	expect_lockable(_metadata);
}

TEST_F(region, two_domains)
{
	need_two_caches(_metadata);
	expect_refused(_metadata, format("\nL%d:%d=1", cache.level, cache.home_id));
}

TEST_F(region, two_domains_on_one_line)
{
	need_two_caches(_metadata);
	expect_refused(_metadata, format(";%d=1", cache.home_id));
}

TEST_F(region, bad_second_domain)
{
	expect_refused(_metadata, ";garbage");
}

TEST_F(region, bad_second_line)
{
	ASSERT_EQ(EINVAL, put(GROUP "/schemata",
			      format("L%d:%d=1\ntypo\n", cache.level, cache.id)));
	expect_lockable(_metadata);
}

TEST_F(region, rmdir_setup)
{
	int closids = atoi(get(format(RESCTRL "/info/L%d/num_closids", cache.level)));

	for (int i = 0; i <= closids; i++) {
		ASSERT_EQ(0, remove_group());
		ASSERT_EQ(0, enter_setup(GROUP));
	}
}

TEST_F(region, rmdir_open)
{
	int fd = lock_and_open(_metadata);

	ASSERT_EQ(0, remove_group());
	close(fd);
	expect_lockable(_metadata);
}

TEST_F(region, rmdir_mapped)
{
	char *page;

	ASSERT_EQ(0, lock());
	page = map_page(_metadata);
	memcpy(page, "content", sizeof("content"));
	ASSERT_EQ(0, remove_group());
	ASSERT_NE(0, access(DEVICE, F_OK))
		TH_LOG("its device stays");
	ASSERT_STREQ("content", page);
	munmap(page, getpagesize());
	expect_lockable(_metadata);
}

TEST_F(region, stays_locked_until_closed)
{
	char *way = strdupa(format("L%d:%d=1\n", cache.level, cache.id));
	int fd = lock_and_open(_metadata);

	ASSERT_EQ(EINVAL, put(RESCTRL "/schemata", way));
	ASSERT_STREQ("CBM overlaps with pseudo-locked region", last_status());
	ASSERT_EQ(0, remove_group());
	ASSERT_EQ(EINVAL, put(RESCTRL "/schemata", way));
	ASSERT_STREQ("CBM overlaps with pseudo-locked region" STILL_OPEN, last_status());
	ASSERT_NE(NULL, strchr(get(format(RESCTRL "/info/L%d/bit_usage", cache.level)), 'P'));

	ASSERT_EQ(0, enter_setup(GROUP));
	ASSERT_EQ(EINVAL, lock());
	ASSERT_STREQ("Pseudo-locked region in hierarchy" STILL_OPEN, last_status());

	/* The name is free for a region in another cache. */
	if (cache.home_id != cache.id)
		ASSERT_EQ(0, put(GROUP "/schemata",
				 format("L%d:%d=1\n", cache.level, cache.home_id)));
	ASSERT_EQ(0, remove_group());
	close(fd);
	expect_lockable(_metadata);
}

TEST_F(region, domain_offline)
{
	int fd;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cache.cpus))
			borrow_cpu(_metadata, &self->changes, cpu);

	ASSERT_EQ(0, lock());
	ASSERT_EQ(0, put(format(CPU "/online", cache.cpu), "0"));
	ASSERT_EQ(CPU_COUNT(&cache.cpus) > 1 ? 0 : ENODEV, measure(cache.level));
	ASSERT_EQ(0, set_online(&cache.cpus, false));
	ASSERT_EQ(ENODEV, measure(cache.level));
	ASSERT_EQ(0, set_online(&cache.cpus, true));
	ASSERT_EQ(ENODEV, measure(cache.level));

	fd = open(MEASURE, O_WRONLY);
	ASSERT_EQ(0, remove_group());
	ASSERT_EQ(EIO, write(fd, "1", 1) < 0 ? errno : 0);
	expect_lockable(_metadata);
}

static void interrupt(struct __test_metadata *_metadata, struct changes *changes,
		      int (*function)(void))
{
	pid_t hog = hog_cpu(_metadata, changes);
	pid_t writer = start(function);

	kill(writer, SIGUSR1);
	ASSERT_EQ(EINTR, finish(_metadata, writer, "the write"));
	ASSERT_EQ(0, finish(_metadata, spawn(remove_group), "rmdir"));
	stop(hog);

	/* Whatever was left waiting for that CPU runs now. */
	ASSERT_EQ(0, run_on(cache.cpu));
	usleep(200000);
	expect_lockable(_metadata);
}

TEST_F(region, signal_measuring)
{
	ASSERT_EQ(0, lock());
	interrupt(_metadata, &self->changes, measure_latency);
}

TEST_F(region, signal_locking)
{
	interrupt(_metadata, &self->changes, lock);
}

/* @function has to wait for the locking to end. */
static int race_with_locking(struct __test_metadata *_metadata, struct changes *changes,
			     int (*function)(void))
{
	pid_t hog = hog_cpu(_metadata, changes);
	pid_t locker = start(lock);
	pid_t rival = start(function);

	stop(hog);
	ASSERT_EQ(0, finish(_metadata, locker, "locking"));
	return finish(_metadata, rival, "the second call");
}

TEST_F(region, mode_while_locking)
{
	EXPECT_EQ(EINVAL, race_with_locking(_metadata, &self->changes, leave_setup));
	ASSERT_EQ(0, try_read(GROUP "/schemata"));
	ASSERT_STREQ("pseudo-locked", get(GROUP "/mode"));
}

TEST_F(region, rmdir_while_locking)
{
	ASSERT_EQ(0, race_with_locking(_metadata, &self->changes, remove_group));
	expect_lockable(_metadata);
}

/* These come last, since a failure leaves resctrl deadlocked. */
TEST_F(region, umount_locked)
{
	ASSERT_EQ(0, lock());
	ASSERT_EQ(0, finish(_metadata, spawn(unmount_resctrl), "umount"));
	expect_lockable(_metadata);
}

TEST_F(region, umount_measuring)
{
	pid_t hog, first, unmounter, second;
	int error;

	ASSERT_EQ(0, lock());
	hog = hog_cpu(_metadata, &self->changes);
	first = start(measure_latency);
	unmounter = start(unmount_resctrl);
	second = start(measure_latency);
	stop(hog);

	ASSERT_EQ(0, finish(_metadata, unmounter, "umount"));
	ASSERT_EQ(0, finish(_metadata, first, "the first measurement"));

	/* It depends on how far umount had got. */
	error = finish(_metadata, second, "the second measurement");
	ASSERT_TRUE(error == ENOENT || error == EIO || error == ENODEV)
		TH_LOG("the second measurement: %s", outcome(error));
	expect_lockable(_metadata);
}

TEST_HARNESS_MAIN
