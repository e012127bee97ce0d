/*
 * The uncore of an AMD Zen 4 or later processor
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_RIG_AMD_H
#define HW_RIG_AMD_H

/* Far fewer than on a real part, so that a small guest has several of each */
#define AMD_CPUS_PER_CCX 2
#define AMD_CPUS_PER_SOCKET 4

#define AMD_DF_COUNTERS 16
#define AMD_UMC_COUNTERS 4
#define AMD_MAX_UMCS 16

typedef struct AmdUncoreConfig {
    uint32_t umcs;              /* in each socket */
    uint64_t rate;              /* of the most frequent events, a second */
    bool umc_drops_writes;      /* to a counter that is disabled */
} AmdUncoreConfig;

void amd_uncore_init(const AmdUncoreConfig *config, unsigned cpus);

/* Every register goes back to 0. */
void amd_uncore_power_off(void);

/* The hooks of X86Extension */
bool amd_uncore_rdmsr(CPUState *cs, uint32_t msr, uint64_t *value);
bool amd_uncore_wrmsr(CPUState *cs, uint32_t msr, uint64_t value);
bool amd_uncore_rdpmc(CPUState *cs, uint32_t index, uint64_t *value);

#endif
