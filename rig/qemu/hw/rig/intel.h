/*
 * The Intel parts that Linux lets pseudo-lock a cache
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_RIG_INTEL_H
#define HW_RIG_INTEL_H

#include "cache.h"

/* Far fewer than on a real Broadwell, so that a small guest has two caches */
#define INTEL_CPUS_PER_CACHE 2

typedef struct IntelPart {
    unsigned level;             /* of the last-level cache, which has CAT */
    unsigned ways;
    unsigned mask_bits;
    unsigned closids;
    unsigned rmids;             /* 0 without monitoring */
    uint64_t prefetchers;       /* their bits in MSR_MISC_FEATURE_CONTROL */
    unsigned pmu_version;
    bool counts_l2_loads;
} IntelPart;

/* The hooks are those of X86Extension. A reset is what losing power does. */

RigCache *intel_cat_init(const IntelPart *part, unsigned kib, unsigned cpus);
void intel_cat_reset(void);
void intel_cat_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t *regs);
bool intel_cat_rdmsr(CPUState *cs, uint32_t msr, uint64_t *value);
bool intel_cat_wrmsr(CPUState *cs, uint32_t msr, uint64_t value);
void intel_cat_wbinvd(CPUState *cs);
void intel_cat_clflush(CPUState *cs, uint64_t addr);

void intel_prefetch_init(const IntelPart *part, unsigned cpus);
void intel_prefetch_reset(void);
bool intel_prefetch_rdmsr(CPUState *cs, uint32_t msr, uint64_t *value);
bool intel_prefetch_wrmsr(CPUState *cs, uint32_t msr, uint64_t value);
void intel_prefetch_interrupts(CPUState *cs, bool enabled);
void intel_prefetch_observe(const RigCacheLookup *lookup);

void intel_pmu_init(const IntelPart *part, RigCache *cache, unsigned cpus);
void intel_pmu_reset(void);
void intel_pmu_cpuid(uint32_t leaf, uint32_t *regs);
bool intel_pmu_rdmsr(CPUState *cs, uint32_t msr, uint64_t *value);
bool intel_pmu_wrmsr(CPUState *cs, uint32_t msr, uint64_t value);
bool intel_pmu_rdpmc(CPUState *cs, uint32_t index, uint64_t *value);
void intel_pmu_observe(const RigCacheLookup *lookup);

#endif
