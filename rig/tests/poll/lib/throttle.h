/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RIG_THROTTLE_H
#define RIG_THROTTLE_H

#include "counter.h"

/* A disabled leader that is throttled for half of each tick. The caller moves to @cpu. */
int open_throttled_leader(int cpu);

/* Spin until such a leader has just been throttled. */
void wait_for_throttle(int leader);

/* These open @c under such a leader. */
void expect_exact_when_throttled(struct counter *c);
void close_while_throttled(struct counter *c);

#endif
