/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each test starts with resctrl mounted, way 0 of every cache taken from the
 * default group, and GROUP in pseudo-locksetup mode.
 */
#ifndef PSEUDO_LOCK_H
#define PSEUDO_LOCK_H

#include "kselftest_harness.h"

#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#define RESCTRL		"/sys/fs/resctrl"
#define GROUP		RESCTRL "/selftest"
#define OTHER		RESCTRL "/other"
#define DEVICE		"/dev/pseudo_lock/selftest"
#define DEBUGFS		"/sys/kernel/debug"
#define MEASURE		DEBUGFS "/resctrl/selftest/pseudo_lock_measure"
#define TRACE		"/sys/kernel/tracing/instances/pseudo_lock"
#define CPU		"/sys/devices/system/cpu/cpu%d"
#define RT_RUNTIME	"/proc/sys/kernel/sched_rt_runtime_us"
#define FAIR_RUNTIME	DEBUGFS "/sched/fair_server/cpu%d/runtime"

#define POLL_US		20000
#define POLLS_PER_SEC	(1000000 / POLL_US)
#define HANG_POLLS	(20 * POLLS_PER_SEC)

/* The harness does not tear down a test that it kills, so notice a hang first. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 180

/* The cache of the last CPU, which is the likeliest to go offline */
static struct {
	int level, id, ways;
	long size;
	unsigned int full_mask;
	cpu_set_t cpus;
	/* The first of them, which locks and measures */
	int cpu;
	/* Where the test runs, and the id of that CPU's cache */
	int home, home_id;
} cache;

/* What has to be put back */
struct changes {
	cpu_set_t offline;
	bool hogged;
	int cpu;
	long rt_runtime, fair_runtime;
	pid_t boosted;
};

FIXTURE(region) {
	struct changes changes;
};

/* These two return a buffer that lasts for a few more calls. */
static inline __printf(1, 2) char *format(const char *fmt, ...)
{
	static char buffers[8][1024];
	static unsigned int next;
	char *text = buffers[next++ % ARRAY_SIZE(buffers)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(buffers[0]), fmt, args);
	va_end(args);
	return text;
}

/* Without the last newline. Sets errno, to 0 on success. */
static inline char *get(const char *path)
{
	int fd = open(path, O_RDONLY);
	char text[1024];
	int len = fd < 0 ? -1 : read(fd, text, sizeof(text));
	int error = len < 0 ? errno : 0;
	char *copy;

	close(fd);
	copy = format("%.*s", len > 0 ? len - (text[len - 1] == '\n') : 0, text);
	errno = error;
	return copy;
}

/* Unless it says otherwise, a function that returns an int gives 0 or an errno. */
static inline int put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int error = fd < 0 || write(fd, text, strlen(text)) < 0 ? errno : 0;

	close(fd);
	return error;
}

static inline int try_read(const char *path)
{
	get(path);
	return errno;
}

static inline char *outcome(int error)
{
	return error ? strerror(error) : "it succeeds";
}

static inline char *last_status(void)
{
	return get(RESCTRL "/info/last_cmd_status");
}

static inline int run_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set) ? errno : 0;
}

/* In every cache */
static inline int set_masks(const char *group, unsigned int mask)
{
	char *ids = strdupa(get(RESCTRL "/schemata"));
	int error = 0;

	for (char *id = strchr(ids, ':'); id && !error; id = strchr(id + 1, ';'))
		error = put(format("%s/schemata", group),
			    format("L%d:%d=%x\n", cache.level, atoi(id + 1), mask));
	return error;
}

static inline int set_mode(const char *group, const char *mode)
{
	return put(format("%s/mode", group), format("%s\n", mode));
}

static inline int enter_setup(const char *group)
{
	if (mkdir(group, 0755) && errno != EEXIST)
		return errno;
	return set_mode(group, "pseudo-locksetup");
}

static inline int prepare(void)
{
	return set_masks(RESCTRL, cache.full_mask & ~1) ?: enter_setup(GROUP);
}

static inline int lock(void)
{
	return put(GROUP "/schemata", format("L%d:%d=1\n", cache.level, cache.id));
}

static inline int measure(int level)
{
	return put(MEASURE, format("%d\n", level));
}

static inline int measure_latency(void)
{
	return measure(1);
}

static inline int remove_group(void)
{
	return rmdir(GROUP) ? errno : 0;
}

static inline int mount_resctrl(void)
{
	return mount("resctrl", RESCTRL, "resctrl", 0, "debug") ? errno : 0;
}

static inline int unmount_resctrl(void)
{
	return umount(RESCTRL) ? errno : 0;
}

static inline void ignore(int signal)
{
}

/* Call @function in a child, which SIGUSR1 interrupts. */
static inline pid_t spawn(int (*function)(void))
{
	pid_t child;

	sigaction(SIGUSR1, &(struct sigaction) { .sa_handler = ignore }, NULL);
	child = fork();
	if (child < 0)
		ksft_exit_fail_perror("fork");
	if (child)
		return child;

	/* If it hangs for good, it must not hold the runner's pipe open. */
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	_exit(function());
}

/* Likewise, and wait until it has ended, sleeps interruptibly, or stays blocked. */
static inline pid_t start(int (*function)(void))
{
	pid_t child = spawn(function);

	for (int i = 0, blocked = 0; i < HANG_POLLS && blocked < POLLS_PER_SEC; i++) {
		char state = strrchr(get(format("/proc/%d/stat", child)), ')')[2];

		if (state == 'Z' || state == 'S')
			break;
		blocked = state == 'D' ? blocked + 1 : 0;
		usleep(POLL_US);
	}
	return child;
}

/* What the child's function returned, or -1 if it hangs */
static inline int reap(pid_t child)
{
	int status;

	for (int i = 0; i < HANG_POLLS; i++) {
		if (waitpid(child, &status, WNOHANG) == child)
			return WIFEXITED(status) ? WEXITSTATUS(status) : EOWNERDEAD;
		usleep(POLL_US);
	}
	return -1;
}

/* Likewise, but a hang ends the test. */
static inline int finish(struct __test_metadata *_metadata, pid_t child, const char *what)
{
	int error = reap(child);

	ASSERT_NE(-1, error)
		TH_LOG("%s hangs in %s()", what, get(format("/proc/%d/wchan", child)));
	return error;
}

static inline int set_priority(pid_t pid, int priority)
{
	struct sched_param param = { .sched_priority = priority };

	return sched_setscheduler(pid, priority ? SCHED_FIFO : SCHED_OTHER, &param) ? errno : 0;
}

static inline int spin(void)
{
	while (getppid())
		;
	return 0;
}

static inline pid_t start_spinner(struct __test_metadata *_metadata)
{
	pid_t child = spawn(spin);
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cache.cpu, &set);
	ASSERT_EQ(0, sched_setaffinity(child, sizeof(set), &set));
	return child;
}

static inline void stop(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

/* Until stop(), whatever needs the region's CPU waits. So a race always goes one way. */
static inline pid_t hog_cpu(struct __test_metadata *_metadata, struct changes *changes)
{
	pid_t hog;
	int error;

	if (!changes->hogged) {
		changes->cpu = cache.cpu;
		changes->rt_runtime = atol(get(RT_RUNTIME));
		changes->fair_runtime = atol(get(format(FAIR_RUNTIME, cache.cpu)));
		changes->hogged = !errno;
	}
	hog = start_spinner(_metadata);
	/* While real-time tasks have a limit, admission control can refuse the server's change. */
	error = put(RT_RUNTIME, "-1") ?: put(format(FAIR_RUNTIME, cache.cpu), "0") ?:
		set_priority(hog, 1);
	if (error)
		SKIP(_exit(0), "A real-time task cannot have a CPU to itself: %s", strerror(error));
	return hog;
}

/* Have the teardown bring @cpu back. */
static inline void borrow_cpu(struct __test_metadata *_metadata, struct changes *changes, int cpu)
{
	if (cpu == cache.home || access(format(CPU "/online", cpu), W_OK))
		SKIP(_exit(0), "CPU %d cannot go offline", cpu);
	CPU_SET(cpu, &changes->offline);
}

static inline int set_online(const cpu_set_t *cpus, bool online)
{
	int error = 0;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			error = put(format(CPU "/online", cpu), online ? "1" : "0") ?: error;
	return error;
}

/* Returns the number, or -1 if @cpu is offline. */
static inline long cache_value(int cpu, const char *name)
{
	char *text = get(format(CPU "/cache/index%d/%s", cpu, cache.level, name));

	return errno ? -1 : atol(text);
}

static inline int find_cache(void)
{
	cpu_set_t allowed;

	cache.level = access(RESCTRL "/info/L3", F_OK) ? 2 : 3;
	cache.full_mask = strtoul(get(format(RESCTRL "/info/L%d/cbm_mask", cache.level)), NULL, 16);
	if (errno || sched_getaffinity(0, sizeof(allowed), &allowed))
		return errno;
	cache.ways = __builtin_popcount(cache.full_mask);

	cache.id = -1;
	for (int cpu = sysconf(_SC_NPROCESSORS_CONF) - 1; cpu >= 0; cpu--) {
		int id = cache_value(cpu, "id");

		if (cache.id < 0)
			cache.id = id;
		if (id >= 0 && id == cache.id) {
			CPU_SET(cpu, &cache.cpus);
			cache.cpu = cpu;
		}
	}
	cache.size = cache_value(cache.cpu, "size") * 1024;

	CPU_CLR(cache.cpu, &allowed);
	while (cache.home < CPU_SETSIZE && !CPU_ISSET(cache.home, &allowed))
		cache.home++;
	cache.home_id = cache_value(cache.home, "id");
	return run_on(cache.cpu) ?: run_on(cache.home);
}

static inline int clean_resctrl(void)
{
	int error;

	/* Older kernels warn of removing a group in setup, and hang in umount with a region. */
	rmdir(GROUP "/mon_groups/moved");
	set_mode(GROUP, "shareable");
	rmdir(GROUP);
	set_mode(OTHER, "shareable");
	rmdir(OTHER);

	/* The children of a failed test may still be dying. */
	while ((error = unmount_resctrl()) == EBUSY)
		usleep(POLL_US);
	return error == EINVAL ? 0 : error;
}

FIXTURE_SETUP(region)
{
	int error;

	if (geteuid())
		SKIP(return, "Only root can pseudo-lock");
	if (access(RESCTRL, F_OK))
		SKIP(return, "This machine has no resctrl");

	/* An earlier test may have left it deadlocked. */
	error = finish(_metadata, spawn(mount_resctrl), "mount");
	if (error)
		SKIP(return, "Cannot mount resctrl, which must be unused: %s", strerror(error));

	if (find_cache())
		SKIP(, "This needs cache allocation and two CPUs");
	else if (prepare())
		SKIP(, "This machine cannot pseudo-lock: %s", last_status());
	else if (access(DEBUGFS "/resctrl", F_OK))
		SKIP(, "This needs debugfs at " DEBUGFS);
	else
		return;
	clean_resctrl();
}

FIXTURE_TEARDOWN_PARENT(region)
{
	struct changes *changes = &self->changes;
	int error = set_online(&changes->offline, true);

	if (changes->boosted)
		error = set_priority(changes->boosted, 0) ?: error;
	if (changes->hogged) {
		error = put(format(FAIR_RUNTIME, changes->cpu),
			    format("%ld", changes->fair_runtime)) ?: error;
		error = put(RT_RUNTIME, format("%ld", changes->rt_runtime)) ?: error;
	}
	rmdir(TRACE);
	error = reap(spawn(clean_resctrl)) ?: error;

	/* Let a test's own failure have the last word. */
	if (__test_passed(_metadata)) {
		EXPECT_EQ(0, error)
			TH_LOG("cleaning up fails: %s", error < 0 ? "it hangs" : strerror(error));
	}
}

#endif /* PSEUDO_LOCK_H */
