/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RIG_MIGRATION_H
#define RIG_MIGRATION_H

#include "counter.h"

/*
 * Open @c while the other CPU of its pair, which owns the unit, goes offline.
 * @bystander is counting on that CPU already.
 */
void expect_exact_when_opened_in_migration(struct counter *c, const struct counter *bystander);

/* Open and disable @c, and take its CPU offline, which must own the unit. */
void expect_still_disabled_after_migration(struct counter *c);

#endif
