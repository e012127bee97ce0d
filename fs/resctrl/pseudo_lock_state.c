// SPDX-License-Identifier: GPL-2.0
/*
 * The file "pseudo_lock_state", which says whether a region has been evicted
 */

#define pr_fmt(fmt)	"resctrl: " fmt

#include <linux/kernfs.h>
#include <linux/resctrl.h>
#include <linux/resctrl_watch.h>
#include <linux/seq_file.h>

#include "internal.h"

const char *pseudo_lock_state_str(bool intact)
{
	return intact ? "locked" : "evicted";
}

/*
 * The file is removed before its group lets go of the region. So this needs no
 * lock, and neither waits for other commands nor clears their status.
 */
int pseudo_lock_state_show(struct kernfs_open_file *of, struct seq_file *s, void *v)
{
	struct rdtgroup *rdtgrp = rdt_kn_parent_priv(of->kn);

	seq_printf(s, "%s\n", pseudo_lock_state_str(resctrl_watch_intact(&rdtgrp->plr->watch)));
	return 0;
}

/* This is waited for with rdtgroup_mutex held, and may outlast the group. */
static void pseudo_lock_evicted(struct work_struct *work)
{
	struct pseudo_lock_region *plr = container_of(work, struct pseudo_lock_region, watch.work);

	scoped_guard(rcu)
		pr_warn("Pseudo-locked region '%s' evicted by %s\n",
			rdt_kn_name(rcu_dereference(plr->state_kn->__parent)), plr->watch.cause);

	kernfs_notify(plr->state_kn);
}

/**
 * pseudo_lock_state_create - Begin to watch a region that is about to be loaded
 * @rdtgrp: The region's group
 *
 * The file stays hidden until it is activated. Even after a failure, it takes
 * pseudo_lock_state_destroy() to undo this.
 *
 * Return: 0 on success, <0 on failure.
 */
int pseudo_lock_state_create(struct rdtgroup *rdtgrp)
{
	struct pseudo_lock_region *plr = rdtgrp->plr;
	int ret;

	ret = rdtgroup_add_files(rdtgrp->kn, RFTYPE_PSEUDO_LOCKED);
	if (ret) {
		rdt_last_cmd_puts("Unable to create pseudo_lock_state\n");
		return ret;
	}
	plr->state_kn = kernfs_find_and_get(rdtgrp->kn, "pseudo_lock_state");

	resctrl_arch_get_cache_cpus(plr->s->res->ctrl_scope, plr->d->hdr.id, &plr->watch.cpus);
	INIT_WORK(&plr->watch.work, pseudo_lock_evicted);
	resctrl_watch_add(&plr->watch);

	return resctrl_watch_arm(&plr->watch);
}

/* The region is locked now, unless its cache was emptied while it was loaded. */
int pseudo_lock_state_loaded(struct pseudo_lock_region *plr)
{
	if (resctrl_watch_restore(&plr->watch))
		return 0;

	rdt_last_cmd_printf("Evicted at once by %s\n", plr->watch.cause);
	return -EAGAIN;
}

void pseudo_lock_state_destroy(struct pseudo_lock_region *plr)
{
	if (!plr->state_kn)
		return;

	resctrl_watch_del(&plr->watch);
	kernfs_remove(plr->state_kn);
	kernfs_put(plr->state_kn);
	plr->state_kn = NULL;
}
