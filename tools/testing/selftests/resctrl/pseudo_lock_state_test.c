// SPDX-License-Identifier: GPL-2.0
/*
 * Cache pseudo-locking: a CPU that goes offline evicts the region of its cache.
 * The kernel must say so, and lock it again while an application uses it.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "pseudo_lock.h"

#define STATE_PATH	GROUP_PATH "/pseudo_lock_state"

struct region {
	const char	*resource;
	/* Two CPUs of its cache */
	int		cpu, sibling;
	int		device, state;
	unsigned long	*words;
	size_t		size;
};

static bool state_is(const struct region *region, const char *expected)
{
	char text[16] = "";

	return pread(region->state, text, sizeof(text) - 1, 0) > 0 && !strcmp(text, expected);
}

/* Since the last call of state_is() */
static bool state_has_changed(const struct region *region, int timeout_ms)
{
	struct pollfd state = { .fd = region->state, .events = POLLPRI };

	return poll(&state, 1, timeout_ms) == 1;
}

/* The first and the last of the CPUs that a locked group lists */
static int find_cpus(struct region *region)
{
	FILE *list = fopen(GROUP_PATH "/cpus_list", "r");

	if (!list || fscanf(list, "%d", &region->cpu) != 1) {
		ksft_perror("Cannot read the region's CPUs");
		return -1;
	}
	region->sibling = region->cpu;
	while (fscanf(list, "%*[-,]%d", &region->sibling) == 1)
		;
	fclose(list);

	return check(region->sibling != region->cpu, "the cache has two CPUs online");
}

static int cycle_sibling(const struct region *region)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", region->sibling);
	errno = write_file(path, "0") ?: write_file(path, "1");
	if (errno) {
		ksft_perror(path);
		return -1;
	}

	return 0;
}

static void *map(const struct region *region)
{
	return mmap(NULL, region->size, PROT_READ | PROT_WRITE, MAP_SHARED, region->device, 0);
}

static int check_eviction(const struct region *region, const struct result *before)
{
	struct result after;
	int ret = 0;

	ret |= check(state_is(region, "locked\n"), "a new region is locked");
	ret |= check(!state_has_changed(region, 0), "poll() waits");
	if (cycle_sibling(region))
		return -1;

	ret |= check(state_has_changed(region, 5000), "CPU hotplug wakes poll()");
	ret |= check(state_is(region, "evicted\n"), "it evicts the region");
	ret |= check(map(region) == MAP_FAILED && errno == ENODEV, "a new mmap() is refused");

	if (measure(region->resource + 1, &after))
		return -1;
	ret |= check(after.total_misses == before->total_misses + after.lines,
		     "the eviction adds the region's lines to total_misses");

	return ret;
}

/* Write each word back to itself, on the other CPU, until killed. */
static pid_t start_application(const struct region *region)
{
	size_t count = region->size / sizeof(*region->words);
	pid_t pid = fork();

	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (taskset_benchmark(getpid(), region->sibling, NULL))
		_exit(EXIT_FAILURE);
	for (size_t i = 0; ; i = (i + 1) % count) {
		__atomic_fetch_or(&region->words[i], i, __ATOMIC_RELAXED);
		/* Tell the parent that this is under way. */
		__atomic_store_n(&region->words[0], 0, __ATOMIC_RELAXED);
	}
}

static int check_relock(const struct region *region)
{
	size_t count = region->size / sizeof(*region->words), i;
	struct result result;
	pid_t application;
	int ret = 0;

	ret |= check(write_file(STATE_PATH, "evicted\n") == EINVAL, "another word is refused");

	for (i = 0; i < count; i++)
		region->words[i] = i ?: 1;
	application = start_application(region);
	if (application < 0) {
		ksft_perror("Cannot fork");
		return -1;
	}
	for (i = 0; i < 1000 && __atomic_load_n(&region->words[0], __ATOMIC_RELAXED); i++)
		usleep(10000);

	ret |= check(!write_file(STATE_PATH, "locked\n"), "a busy region can be locked again");
	kill(application, SIGKILL);
	waitpid(application, NULL, 0);
	ret |= check(state_has_changed(region, 0), "that wakes poll()");
	ret |= check(state_is(region, "locked\n"), "it is locked");

	if (overwrite_cache(region->resource, region->cpu) ||
	    measure(region->resource + 1, &result))
		return -1;
	ret |= check(result.misses * 100 <= result.lines * MAX_MISS_PERCENT,
		     "it stays in the cache");

	for (i = 0; i < count && region->words[i] == i; i++)
		;
	return ret | check(i == count, "the mapping keeps its content");
}

static int check_region(struct region *region)
{
	struct result before;
	unsigned int size;
	FILE *file;
	int ret;

	file = fopen(GROUP_PATH "/size", "r");
	if (!file || fscanf(file, "%*[^=]=%u", &size) != 1) {
		ksft_perror("Cannot read the region's size");
		return -1;
	}
	fclose(file);
	region->size = size;

	if (find_cpus(region) || taskset_benchmark(getpid(), region->cpu, NULL) ||
	    measure(region->resource + 1, &before))
		return -1;

	region->words = map(region);
	if (region->words == MAP_FAILED) {
		ksft_perror("Cannot map the region");
		return -1;
	}
	ret = check_eviction(region, &before) ?: check_relock(region);
	munmap(region->words, region->size);

	return ret;
}

static int pseudo_lock_state_run_test(const struct resctrl_test *test,
				      const struct user_params *uparams)
{
	struct region region = { .resource = resctrl_resource_exists("L3") ? "L3" : "L2" };
	cpu_set_t old_affinity;
	int ret;

	if (taskset_benchmark(getpid(), uparams->cpu, &old_affinity))
		return -1;

	ret = lock_region(region.resource, uparams->cpu);
	if (!ret) {
		region.device = open(DEVICE_PATH, O_RDWR);
		region.state = open(STATE_PATH, O_RDONLY);
		ret = check(region.device >= 0 && region.state >= 0, "its files open") ?:
		      check_region(&region);
		close(region.device);
		close(region.state);
	}

	rmdir(GROUP_PATH);
	taskset_restore(getpid(), &old_affinity);

	return ret;
}

static bool pseudo_lock_state_feature_check(const struct resctrl_test *test)
{
	/* Every kernel that can take a CPU offline has this for the second. */
	return pseudo_lock_feature_check(test) &&
	       !access("/sys/devices/system/cpu/cpu1/online", W_OK);
}

struct resctrl_test pseudo_lock_state_test = {
	.name = "PSEUDO_LOCK_STATE",
	.vendor_specific = ARCH_INTEL,
	.ignores_snc = true,
	.feature_check = pseudo_lock_state_feature_check,
	.run_test = pseudo_lock_state_run_test,
};
