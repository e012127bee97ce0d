/*
 * The virt machine with the last-level cache of a Marvell CN10K or Odyssey
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_RIG_CN10K_H
#define HW_RIG_CN10K_H

#include "hw/arm/virt.h"
#include "cache.h"

#define TYPE_CN10K_MACHINE MACHINE_TYPE_NAME("cn10k")
OBJECT_DECLARE_TYPE(Cn10kMachine, Cn10kMachineClass, CN10K_MACHINE)

/* Any free address will do: firmware tells the guest. */
#define CN10K_MSC_BASE 0x87e200000000ULL

#define CN10K_TRUTH UINT64_MAX

struct Cn10kMachineClass {
    VirtMachineClass parent_class;

    void (*parent_init)(MachineState *ms);
    const char *tad_hid;
    const char *tad_compatible;         /* NULL if there is no DT binding */
    bool tad_has_filter;
    bool has_ddr;
};

struct Cn10kMachine {
    VirtMachineState parent_obj;

    uint64_t tads;
    uint64_t tad_kib;
    uint64_t partids;
    uint64_t pmgs;
    uint64_t ddr_rate;
    uint64_t ddr_flag;
    uint64_t ddr_wraps;
    uint64_t ddr_start_keeps;
    uint64_t ddr_latency_ns;
    uint64_t s3_keeps;

    /* What firmware claims about the TADs, or CN10K_TRUTH */
    uint64_t fw_tad_cnt;
    uint64_t fw_page_size;
    uint64_t fw_pmu_page_size;
    uint64_t fw_window;

    RigCache *cache;
};

void cn10k_build_fdt(Cn10kMachine *s);
void cn10k_build_acpi(MachineState *ms, GArray *table_offsets, GArray *blob,
                      BIOSLinker *linker);

#endif
