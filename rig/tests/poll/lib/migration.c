// SPDX-License-Identifier: GPL-2.0
/* Events of a unit whose CPU goes offline */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event.h"
#include "migration.h"
#include "sys.h"
#include "tap.h"

void expect_exact_when_opened_in_migration(struct counter *c, const struct counter *bystander)
{
	int owner = c->cpu ^ 1, status;
	__u64 before;
	pid_t child;

	run_on(!owner);
	before = counter_ledger(bystander, "read");
	child = fork();
	if (!child) {
		cycle_cpu(owner);
		exit(0);
	}
	/* The migration begins by stopping the bystander. */
	do {
		pause_for(0.0002);
	} while (counter_ledger(bystander, "read") == before);
	counter_open(c, -1);
	if (waitpid(child, &status, 0) != child || status)
		errx(1, "the CPU did not come back");
	pause_for(100);
	counter_finish(c, 90);
}

void expect_still_disabled_after_migration(struct counter *c)
{
	__u64 count;

	counter_open(c, -1);
	pause_for(1);
	event_ioctl(c->fd, PERF_EVENT_IOC_DISABLE);
	count = event_read(c->fd);

	cycle_cpu(c->cpu);
	pause_for(1);
	if (event_read(c->fd) != count) {
		result("it counts again");
		exit(1);
	}
	event_ioctl(c->fd, PERF_EVENT_IOC_ENABLE);
	pause_for(10);
	counter_finish(c, 80);
	result("it stays disabled");
}
