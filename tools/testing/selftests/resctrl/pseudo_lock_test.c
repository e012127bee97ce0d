// SPDX-License-Identifier: GPL-2.0
/*
 * Cache pseudo-locking: a locked region must stay in the cache while the rest
 * of the cache is overwritten.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "pseudo_lock.h"

int write_file(const char *path, const char *text)
{
	int fd, ret = 0;

	fd = open(path, O_WRONLY);
	if (fd < 0)
		return errno;
	if (write(fd, text, strlen(text)) < 0)
		ret = errno;
	close(fd);

	return ret;
}

int measure(const char *level, struct result *result)
{
	FILE *file;
	int ret;

	errno = write_file(MEASURE_PATH, level);
	if (errno) {
		ksft_perror("Cannot write the level");
		return -1;
	}

	file = fopen(MEASURE_PATH, "r");
	if (!file) {
		ksft_perror("Cannot read the result");
		return -1;
	}
	ret = fscanf(file, "level=%d hits=%lu misses=%lu lines=%lu total_misses=%lu",
		     &result->level, &result->hits, &result->misses, &result->lines,
		     &result->total_misses);
	fclose(file);
	if (ret != 5 || result->level != atoi(level) || !result->lines) {
		ksft_print_msg("Fail: the result is malformed\n");
		return -1;
	}

	ksft_print_msg("%lu hits and %lu misses in %lu lines\n",
		       result->hits, result->misses, result->lines);

	return 0;
}

int check(bool ok, const char *what)
{
	ksft_print_msg("%s: %s\n", ok ? "Pass" : "Fail", what);

	return !ok;
}

int lock_region(const char *resource, int cpu)
{
	unsigned long full_mask, mask;
	unsigned int bits, start;
	char schemata[32];

	if (get_full_cbm(resource, &full_mask) ||
	    get_mask_no_shareable(resource, &mask) ||
	    resource_info_unsigned_get(resource, "min_cbm_bits", &bits))
		return -1;

	/* What is left to the default group must be contiguous too. */
	start = mask & 1 ? 0 : count_bits(full_mask) - bits;
	mask = create_bit_mask(start, bits);

	snprintf(schemata, sizeof(schemata), "%lx", full_mask & ~mask);
	if (write_schemata(NULL, schemata, cpu, resource))
		return -1;

	if (mkdir(GROUP_PATH, 0700) || write_file(GROUP_PATH "/mode", "pseudo-locksetup\n")) {
		ksft_perror("Cannot set up the group");
		return -1;
	}

	snprintf(schemata, sizeof(schemata), "%lx", mask);

	return write_schemata(GROUP, schemata, cpu, resource);
}

int overwrite_cache(const char *resource, int cpu)
{
	unsigned char *buffer;
	unsigned long size;

	if (get_cache_size(cpu, resource, &size))
		return -1;

	buffer = alloc_buffer(4 * size, false);
	if (!buffer)
		return -1;
	fill_cache_read(buffer, 4 * size, true);
	free(buffer);

	return 0;
}

static int check_measurement(const char *resource, int cpu)
{
	const char *level = resource + 1, *other_level = *level == '2' ? "3" : "2";
	struct result first, second;
	int ret = 0;

	if (overwrite_cache(resource, cpu) || measure(level, &first) || measure(level, &second))
		return -1;

	ret |= check(first.misses * 100 <= first.lines * MAX_MISS_PERCENT,
		     "the region stays in the cache");
	ret |= check(first.hits * 2 >= first.lines, "its hits are counted");
	ret |= check(second.total_misses == first.misses + second.misses, "misses add up");
	ret |= check(write_file(MEASURE_PATH, other_level) == EOPNOTSUPP,
		     "the other level is refused");
	ret |= check(write_file(MEASURE_PATH, "4") == EINVAL, "level 4 is refused");

	return ret;
}

/* A mapping outlives the group, and the cache is free once both have gone. */
static int check_lifetime(const char *resource, int cpu)
{
	size_t size = getpagesize();
	int fd, ret = 0;
	char *memory;

	fd = open(DEVICE_PATH, O_RDWR);
	if (fd < 0) {
		ksft_perror("Cannot open " DEVICE_PATH);
		return -1;
	}
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (memory == MAP_FAILED) {
		ksft_perror("Cannot map the region");
		return -1;
	}

	strcpy(memory, GROUP);
	ret |= check(!rmdir(GROUP_PATH), "a mapped region's group can be removed");
	ret |= check(access(DEVICE_PATH, F_OK), "its device goes with it");
	ret |= check(!strcmp(memory, GROUP), "the mapping keeps its content");
	munmap(memory, size);
	ret |= check(!lock_region(resource, cpu), "the cache can be locked again");

	return ret;
}

static int pseudo_lock_run_test(const struct resctrl_test *test,
				const struct user_params *uparams)
{
	const char *resource = resctrl_resource_exists("L3") ? "L3" : "L2";
	cpu_set_t old_affinity;
	int ret;

	if (taskset_benchmark(getpid(), uparams->cpu, &old_affinity))
		return -1;

	ret = lock_region(resource, uparams->cpu);
	if (!ret)
		ret = check_measurement(resource, uparams->cpu);
	if (!ret)
		ret = check_lifetime(resource, uparams->cpu);

	/* On some older kernels, umount hangs if a region is left. */
	rmdir(GROUP_PATH);
	taskset_restore(getpid(), &old_affinity);

	return ret;
}

/* Only an attempt tells whether this CPU can pseudo-lock. */
bool pseudo_lock_feature_check(const struct resctrl_test *test)
{
	bool supported;

	if (mkdir(GROUP_PATH, 0700))
		return false;
	supported = !write_file(GROUP_PATH "/mode", "pseudo-locksetup\n");
	rmdir(GROUP_PATH);

	if (supported && access(DEBUGFS_PATH, F_OK)) {
		ksft_print_msg("Measuring needs debugfs at /sys/kernel/debug\n");
		return false;
	}

	return supported;
}

struct resctrl_test pseudo_lock_test = {
	.name = "PSEUDO_LOCK",
	.vendor_specific = ARCH_INTEL,
	.ignores_snc = true,
	.feature_check = pseudo_lock_feature_check,
	.run_test = pseudo_lock_run_test,
};
