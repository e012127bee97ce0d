/*
 * Devices that turn a PC's CPUs into Goldmont or Broadwell-X cores
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "cpu.h"
#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "target/i386/tcg/extension.h"
#include "intel.h"
#include "s3.h"

#define TYPE_RIG_INTEL "rig-intel"
OBJECT_DECLARE_TYPE(RigIntel, RigIntelClass, RIG_INTEL)

struct RigIntel {
    DeviceState parent_obj;

    uint32_t cache_kib;
    bool watch;
};

struct RigIntelClass {
    DeviceClass parent_class;

    const IntelPart *part;
};

static IntelPart goldmont = {
    .level = 2, .ways = 16, .mask_bits = 8, .closids = 4,
    .prefetchers = 0x5, .pmu_version = 4, .counts_l2_loads = true,
};

static IntelPart broadwell = {
    .level = 3, .ways = 20, .mask_bits = 20, .closids = 16, .rmids = 16,
    .prefetchers = 0xf, .pmu_version = 3,
};

static void intel_cpuid(CPUState *cs, uint32_t leaf, uint32_t subleaf,
                        uint32_t *regs)
{
    intel_cat_cpuid(leaf, subleaf, regs);
    intel_pmu_cpuid(leaf, regs);
}

static bool intel_rdmsr(CPUState *cs, uint32_t msr, uint64_t *value)
{
    return intel_cat_rdmsr(cs, msr, value) || intel_pmu_rdmsr(cs, msr, value) ||
           intel_prefetch_rdmsr(cs, msr, value);
}

static bool intel_wrmsr(CPUState *cs, uint32_t msr, uint64_t value)
{
    return intel_cat_wrmsr(cs, msr, value) || intel_pmu_wrmsr(cs, msr, value) ||
           intel_prefetch_wrmsr(cs, msr, value);
}

static void intel_observe(void *opaque, const RigCacheLookup *lookup)
{
    intel_pmu_observe(lookup);
    intel_prefetch_observe(lookup);
}

static void intel_power_off(void)
{
    intel_cat_reset();
    intel_prefetch_reset();
    intel_pmu_reset();
}

static void intel_realize(DeviceState *dev, Error **errp)
{
    const IntelPart *part = RIG_INTEL_GET_CLASS(dev)->part;
    unsigned cpus = current_machine->smp.max_cpus;
    unsigned kib = RIG_INTEL(dev)->cache_kib;
    RigCache *cache;

    if (cpus % INTEL_CPUS_PER_CACHE) {
        error_setg(errp, "each cache has %d CPUs, so there cannot be %u",
                   INTEL_CPUS_PER_CACHE, cpus);
        return;
    }
    if (!kib || kib % (4 * part->ways)) {
        error_setg(errp, "cache-kib must be a multiple of %u, not %u",
                   4 * part->ways, kib);
        return;
    }

    cache = intel_cat_init(part, kib, cpus);
    intel_prefetch_init(part, cpus);
    intel_pmu_init(part, cache, cpus);
    rig_cache_observe(cache, intel_observe, NULL);
    rig_s3_init(intel_power_off);
    if (!RIG_INTEL(dev)->watch) {
        rig_cache_blind(cache);
    }

    x86_extension = (X86Extension) {
        .cpuid = intel_cpuid,
        .rdmsr = intel_rdmsr,
        .wrmsr = intel_wrmsr,
        .rdpmc = intel_pmu_rdpmc,
        .wbinvd = intel_cat_wbinvd,
        .clflush = intel_cat_clflush,
        .interrupts = intel_prefetch_interrupts,
    };
}

static const Property intel_properties[] = {
    DEFINE_PROP_UINT32("cache-kib", RigIntel, cache_kib, 0),
    DEFINE_PROP_BOOL("watch", RigIntel, watch, true),
};

static void intel_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    RIG_INTEL_CLASS(oc)->part = data;
    dc->realize = intel_realize;
    dc->hotpluggable = false;
    device_class_set_props(dc, intel_properties);
}

static const TypeInfo intel_types[] = {
    {
        .name = TYPE_RIG_INTEL,
        .parent = TYPE_DEVICE,
        .abstract = true,
        .instance_size = sizeof(RigIntel),
        .class_size = sizeof(RigIntelClass),
    }, {
        .name = "rig-goldmont",
        .parent = TYPE_RIG_INTEL,
        .class_init = intel_class_init,
        .class_data = &goldmont,
    }, {
        .name = "rig-broadwell",
        .parent = TYPE_RIG_INTEL,
        .class_init = intel_class_init,
        .class_data = &broadwell,
    },
};

DEFINE_TYPES(intel_types)
