// SPDX-License-Identifier: GPL-2.0
/*
 * Lock a pseudo-locked region again, while applications have it mapped
 */

#include <linux/atomic.h>
#include <linux/kernfs.h>
#include <linux/resctrl.h>
#include <linux/resctrl_watch.h>
#include <linux/stop_machine.h>
#include <linux/string.h>

#include "internal.h"

/**
 * struct relock - What the CPUs of a cache share while its region is loaded
 * @plr:	the region
 * @running:	how many of them may still be running a task
 * @loaded:	the others may go on
 */
struct relock {
	struct pseudo_lock_region	*plr;
	atomic_t			running;
	bool				loaded;
};

/*
 * A task that touched the region between the flush and the load would get that
 * line into its own ways. So the first CPU loads the region while the others
 * run no task. They do take interrupts.
 */
static int relock_on_cpu(void *arg)
{
	struct relock *relock = arg;
	int ret;

	atomic_dec_return_release(&relock->running);

	if (smp_processor_id() != cpumask_first(&relock->plr->d->hdr.cpu_mask)) {
		smp_cond_load_acquire(&relock->loaded, VAL);
		return 0;
	}

	atomic_cond_read_acquire(&relock->running, !VAL);
	ret = resctrl_arch_pseudo_lock_fn(relock->plr);
	/* Pairs with the wait above. */
	smp_store_release(&relock->loaded, true);

	return ret;
}

/* The region's domain, or an error if the region cannot have its bits there */
static struct rdt_ctrl_domain *relock_domain(struct pseudo_lock_region *plr)
{
	struct resctrl_schema *s = plr->s;
	struct rdt_domain_hdr *hdr;
	struct rdt_ctrl_domain *d;
	struct rdtgroup *rdtgrp;

	if (plr->d)
		return plr->d;

	hdr = resctrl_find_domain(&s->res->ctrl_domains, plr->domain_id, NULL);
	if (!hdr) {
		rdt_last_cmd_puts("Cache domain offline\n");
		return ERR_PTR(-ENODEV);
	}
	d = container_of(hdr, struct rdt_ctrl_domain, hdr);

	if (rdtgroup_pseudo_locked_in_hierarchy(d)) {
		rdt_last_cmd_printf("Another pseudo-locked region in hierarchy%s\n",
				    rdtgroup_pseudo_lock_remark(d));
		return ERR_PTR(-EBUSY);
	}

	/* A domain comes back online with every bit in every group. */
	list_for_each_entry(rdtgrp, &rdt_all_groups, rdtgroup_list) {
		if (rdtgrp->plr ||
		    !(resctrl_arch_get_config(s->res, d, rdtgrp->closid, s->conf_type) & plr->cbm))
			continue;

		rdt_last_cmd_printf("Cache was offline: take %s:%d=%x out of %s%sschemata again\n",
				    s->name, plr->domain_id, plr->cbm, rdt_kn_name(rdtgrp->kn),
				    rdtgrp == &rdtgroup_default ? "" : "/");
		return ERR_PTR(-EBUSY);
	}

	return d;
}

/* Give @plr->closid the region's bits of @d, and load the region under it. */
static int relock_load(struct pseudo_lock_region *plr, struct rdt_ctrl_domain *d, bool evicted)
{
	struct resctrl_staged_config *cfg = &d->staged_config[plr->s->conf_type];
	struct relock relock = {
		.plr		= plr,
		.running	= ATOMIC_INIT(cpumask_weight(&d->hdr.cpu_mask)),
	};
	int ret;

	rdt_staged_configs_clear();
	cfg->new_ctrl = plr->cbm;
	cfg->have_new_ctrl = true;
	ret = resctrl_arch_update_domains(plr->s->res, plr->closid);
	if (!ret && evicted)
		ret = pseudo_lock_region_reattach(plr);
	rdt_staged_configs_clear();

	return ret ?: stop_cpus(&d->hdr.cpu_mask, relock_on_cpu, &relock);
}

static int pseudo_lock_relock(struct pseudo_lock_region *plr)
{
	struct rdt_ctrl_domain *d = relock_domain(plr);
	bool evicted;
	int ret;

	if (IS_ERR(d))
		return PTR_ERR(d);

	ret = resctrl_watch_arm(&plr->watch);
	if (ret)
		return ret;
	evicted = !plr->d || !resctrl_watch_intact(&plr->watch);

	/* The group gave its own up when it was first locked. */
	ret = closid_alloc();
	if (ret < 0) {
		rdt_last_cmd_puts("Out of CLOSIDs: locking needs a free one for a moment\n");
		return ret;
	}
	plr->closid = ret;
	ret = relock_load(plr, d, evicted);
	closid_free(plr->closid);
	if (!ret)
		ret = pseudo_lock_state_loaded(plr);
	if (ret)
		return ret;

	WRITE_ONCE(plr->relocks, plr->relocks + 1);
	if (evicted)
		kernfs_notify(plr->state_kn);

	return 0;
}

ssize_t pseudo_lock_state_write(struct kernfs_open_file *of, char *buf, size_t nbytes,
				loff_t off)
{
	struct rdtgroup *rdtgrp = rdtgroup_kn_lock_live(of->kn);
	int ret;

	if (!rdtgrp) {
		ret = -ENOENT;
	} else if (strcmp(strim(buf), "locked")) {
		rdt_last_cmd_puts("Only \"locked\" can be written, in lower case\n");
		ret = -EINVAL;
	} else {
		ret = pseudo_lock_relock(rdtgrp->plr);
	}
	rdtgroup_kn_unlock(of->kn);

	return ret ?: nbytes;
}
