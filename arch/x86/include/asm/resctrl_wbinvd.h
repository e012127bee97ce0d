/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_RESCTRL_WBINVD_H
#define _ASM_X86_RESCTRL_WBINVD_H

#include <linux/resctrl_watch.h>
#include <linux/smp.h>

#include <asm/special_insns.h>

/*
 * WBINVD, on behalf of the code at @ip and with preemption disabled. Report it
 * before, so that an evicted region never passes for locked, and after, for a
 * region that another CPU has begun to lock in between.
 */
static inline void resctrl_wbinvd(void *ip)
{
	resctrl_cache_lost(smp_processor_id(), "WBINVD from %ps", ip);
	wbinvd();
	resctrl_cache_lost(smp_processor_id(), "WBINVD from %ps", ip);
}

#endif /* _ASM_X86_RESCTRL_WBINVD_H */
