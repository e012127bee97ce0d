/*
 * The switches of an Intel core's prefetchers
 *
 * Source: the SDM's MSR_MISC_FEATURE_CONTROL, as Linux's
 * arch/x86/kernel/cpu/resctrl/pseudo_lock.c transcribes it. The cache never
 * prefetches. The ledger gets what a CPU did while all the switches were off,
 * which is when Linux locks or measures a region.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "hw/core/cpu.h"
#include "intel.h"
#include "ledger.h"

#define MSR_MISC_FEATURE_CONTROL 0x1a4

typedef struct Core {
    uint64_t disabled;
    int64_t interrupts_off_since;
    bool switched;              /* since then */

    /* For the ledger */
    uint64_t loads[2];          /* by whether they hit */
    uint64_t interrupts_off_ns;
} Core;

static struct {
    uint64_t all;
    unsigned cpus;
    Core *cores;
    Notifier ledger;
} prefetch;

bool intel_prefetch_rdmsr(CPUState *cs, uint32_t msr, uint64_t *value)
{
    if (msr != MSR_MISC_FEATURE_CONTROL) {
        return false;
    }
    *value = prefetch.cores[cs->cpu_index].disabled;
    return true;
}

bool intel_prefetch_wrmsr(CPUState *cs, uint32_t msr, uint64_t value)
{
    Core *core = &prefetch.cores[cs->cpu_index];

    if (msr != MSR_MISC_FEATURE_CONTROL) {
        return false;
    }
    if (value & ~prefetch.all) {
        rig_guest_error("prefetch: 0x%" PRIx64 " has a reserved bit", value);
    }
    core->disabled = value & prefetch.all;
    core->switched = true;
    return true;
}

void intel_prefetch_interrupts(CPUState *cs, bool enabled)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    Core *core = &prefetch.cores[cs->cpu_index];

    if (enabled && core->switched) {
        QEMU_LOCK_GUARD(&rig_lock);
        core->interrupts_off_ns += now - core->interrupts_off_since;
    }
    core->interrupts_off_since = now;
    core->switched = false;
}

void intel_prefetch_observe(const RigCacheLookup *lookup)
{
    Core *core = &prefetch.cores[lookup->cpu->cpu_index];

    if (core->disabled == prefetch.all && lookup->type == MMU_DATA_LOAD) {
        core->loads[lookup->hit]++;
    }
}

static void prefetch_write_ledger(Notifier *writer, void *snapshot)
{
    for (unsigned i = 0; i < prefetch.cpus; i++) {
        Core *core = &prefetch.cores[i];

        rig_ledger_put(snapshot, core->loads[true], "unprefetched.hits.%u", i);
        rig_ledger_put(snapshot, core->loads[false],
                       "unprefetched.misses.%u", i);
        rig_ledger_put(snapshot, core->interrupts_off_ns,
                       "unprefetched.irqs_off_ns.%u", i);
    }
}

void intel_prefetch_reset(void)
{
    for (unsigned i = 0; i < prefetch.cpus; i++) {
        prefetch.cores[i].disabled = 0;
    }
}

void intel_prefetch_init(const IntelPart *part, unsigned cpus)
{
    prefetch.all = part->prefetchers;
    prefetch.cpus = cpus;
    prefetch.cores = g_new0(Core, cpus);
    prefetch.ledger.notify = prefetch_write_ledger;
    rig_ledger_add_writer(&prefetch.ledger);
}
