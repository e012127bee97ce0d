// SPDX-License-Identifier: GPL-2.0
/* Uncore events move to another CPU when their owner goes offline. */
#define _GNU_SOURCE

#include <sys/wait.h>

#include "uncore.h"

#define OPENS	48
#define MOVES	4

/* The CPU that has the domain's events now */
static int find_owner(struct _test_data_uncore *self)
{
	cpu_set_t owners;

	read_cpus(self->dir, "cpumask", &owners);
	for (int cpu = -1; next_cpu(&self->domain, &cpu);)
		if (CPU_ISSET(cpu, &owners))
			return cpu;
	return -1;
}

static void cycle(struct __test_metadata *_metadata, int cpu)
{
	ASSERT_EQ(0, set_online(cpu, false));
	ASSERT_EQ(0, set_online(cpu, true));
}

TEST_F(uncore, stays_disabled)
{
	__u64 count;
	int fd;

	if (!can_hotplug(_metadata, self))
		return;

	fd = OPEN(self->attr, self->owner, -1);
	ENABLE(fd);
	ASSERT_TRUE(COUNTS(fd));
	DISABLE(fd);
	count = READ(fd).count;

	cycle(_metadata, self->owner);
	ASSERT_TRUE(STANDS_STILL(fd))
		TH_LOG("it counts again");
	EXPECT_EQ(count, READ(fd).count);
	ENABLE(fd);
	EXPECT_TRUE(COUNTS(fd));
}

TEST_F(uncore, gap_is_enabled_time)
{
	struct reading before, after, later;
	int fd;

	if (!can_hotplug(_metadata, self))
		return;

	fd = OPEN(self->attr, self->owner, -1);
	ENABLE(fd);
	before = READ(fd);
	cycle(_metadata, self->owner);
	after = READ(fd);
	ASSERT_LT(after.running - before.running, after.enabled - before.enabled)
		TH_LOG("it claims to have run all the time");
	EXPECT_TRUE(enabled_throughout(before, after));

	EXPECT_TRUE(COUNTS(fd));
	later = READ(fd);
	EXPECT_EQ(later.enabled - after.enabled, later.running - after.running);
}

TEST_F(uncore, disabled_member_has_no_gap)
{
	int leader, member;

	if (!can_hotplug(_metadata, self))
		return;

	leader = OPEN(self->attr, self->owner, -1);
	member = OPEN(self->attr, self->owner, leader);
	ENABLE(leader);
	cycle(_metadata, self->owner);
	EXPECT_EQ(0, READ(member).enabled);
}

/* A group of software events is set up anew for its first uncore member, and only for that. */
TEST_F(uncore, moved_group_stays_enabled)
{
	int leader, member;

	if (!can_hotplug(_metadata, self))
		return;

	leader = OPEN(software(PERF_COUNT_SW_CPU_CLOCK), self->owner, -1);
	member = OPEN(self->attr, self->owner, leader);
	ENABLE(member);
	cycle(_metadata, self->owner);
	OPEN(self->attr, find_owner(self), leader);
	EXPECT_TRUE(COUNTS(member));
}

struct opening {
	struct perf_event_attr attr;
	int cpu, leader, fd;
	bool leader_may_end;
};

/*
 * Spread the opens over the @ns that the owner last took to go offline, and check
 * that all count. Returns how long it took this time.
 */
static __u64 open_across_move(struct __test_metadata *_metadata, int owner,
			      struct opening *openings, __u64 ns)
{
	__u64 start = now(), took;
	int status, ends[2];
	pid_t child;

	ASSERT_EQ(0, pipe(ends));
	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		status = set_online(owner, false);
		took = now() - start;
		_exit(status || write(ends[1], &took, sizeof(took)) < 0);
	}
	for (struct opening *o = openings; o < openings + OPENS; o++) {
		usleep(ns / OPENS / 1000);
		o->fd = open_event(o->attr, o->cpu, o->leader);
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_EQ(0, status);
	ASSERT_EQ(sizeof(took), read(ends[0], &took, sizeof(took)));
	close(ends[0]);
	close(ends[1]);

	for (struct opening *o = openings; o < openings + OPENS; o++) {
		if (o->fd != -ENODEV || !o->leader_may_end) {
			ENABLE(OPENED(o->fd));
			if (o->leader >= 0)
				ENABLE(o->leader);
			ASSERT_TRUE(COUNTS(o->fd))
				TH_LOG("it opens, and counts 0");
		}
		close(o->fd);
		close(o->leader);
	}
	ASSERT_EQ(0, set_online(owner, true));
	return took;
}

/* Open events like @attr, or else members of groups, while the fixture's PMU moves. */
static void open_across_moves(struct __test_metadata *_metadata, struct _test_data_uncore *self,
			      const struct perf_event_attr *attr)
{
	struct perf_event_attr clock = software(PERF_COUNT_SW_CPU_CLOCK);
	struct opening openings[OPENS];
	__u64 ns = 50 * MS;

	/* With an event to move, a migration takes an RCU grace period. */
	ENABLE(OPEN(self->attr, self->owner, -1));

	for (int move = 0; move < MOVES; move++) {
		self->owner = find_owner(self);

		for (int i = 0; i < OPENS; i++) {
			struct opening *o = &openings[i];

			*o = (struct opening) { attr ? *attr : self->attr, other_cpu(self), -1 };
			if (attr)
				continue;

			switch ((move + i) % 3) {
			case 0:
				o->leader = OPEN(self->attr, o->cpu, -1);
				break;
			case 1:
				o->attr = clock;
				o->cpu = self->owner;
				o->leader = OPEN(self->attr, o->cpu, -1);
				break;
			case 2:
				/* Software events alone end with their CPU. */
				o->leader_may_end = true;
				o->cpu = self->owner;
				o->leader = OPEN(clock, o->cpu, -1);
				DISABLE(o->leader);
				break;
			}
		}
		ns = open_across_move(_metadata, self->owner, openings, ns);
	}
}

TEST_F(uncore, opened_during_move)
{
	if (can_hotplug(_metadata, self))
		open_across_moves(_metadata, self, &self->attr);
}

/* A CPU's PMUs move one by one. An open for the next has to wait, and is then too late. */
TEST_F(uncore, opened_behind_move)
{
	size_t i = variant - known_pmus;
	struct _test_data_uncore next;

	if (!can_hotplug(_metadata, self))
		return;

	do {
		i = (i + 1) % ARRAY_SIZE(known_pmus);
	} while (!find_pmu(&next, &known_pmus[i]));
	if (!event_works(_metadata, next.attr, self->owner))
		SKIP(return, "the event of %s does not count", next.dir);

	open_across_moves(_metadata, self, &next.attr);
}

TEST_F(uncore, joins_during_move)
{
	if (can_hotplug(_metadata, self))
		open_across_moves(_metadata, self, NULL);
}

/* A software leader ends with its CPU, and takes no member when that is back. */
static void join_ended_group(struct __test_metadata *_metadata, struct _test_data_uncore *self,
			     struct perf_event_attr attr)
{
	int leader, member;

	if (!can_hotplug(_metadata, self))
		return;

	leader = OPEN(software(PERF_COUNT_SW_CPU_CLOCK), self->owner, -1);
	cycle(_metadata, self->owner);

	/* An uncore member has to land on the leader's CPU. */
	while (find_owner(self) != self->owner)
		ASSERT_EQ(0, set_online(find_owner(self), false));

	/* A member that got in would use its leader after that is freed. */
	member = open_event(attr, self->owner, leader);
	close(leader);
	sleep(1);
	close(member);
	EXPECT_EQ(-ENODEV, member)
		TH_LOG("%s", member < 0 ? strerror(-member) : "it opens");
}

TEST_F(uncore, ended_group_refuses_software)
{
	join_ended_group(_metadata, self, software(PERF_COUNT_SW_CPU_CLOCK));
}

TEST_F(uncore, ended_group_refuses_uncore)
{
	join_ended_group(_metadata, self, self->attr);
}

int main(int argc, char **argv)
{
	return run_on_pmus(argc, argv, "a known uncore PMU", NULL);
}
