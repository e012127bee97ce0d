/*
 * The virt machine with the last-level cache of a Marvell CN10K or Odyssey
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/units.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "cpu.h"
#include "hw/qdev-properties.h"
#include "hw/sysbus.h"
#include "target/arm/arm-powerctl.h"
#include "cn10k.h"
#include "marvell_ddr.h"
#include "marvell_tad.h"
#include "mpam.h"
#include "timed_counter.h"

/* Marvell's cavm-csrs-tad_cmn.h gives the LTG a portion bitmap of 16 bits. */
#define LLC_WAYS 16

typedef struct Setting {
    const char *name;
    size_t offset;
    uint64_t initial, min, max;
} Setting;

#define AT(field) offsetof(Cn10kMachine, field)

static const Setting settings[] = {
    { "tads", AT(tads), 48, 1, 128 },
    { "tad-kib", AT(tad_kib), 512, 1, 4096 },
    { "partids", AT(partids), 64, 1, MPAM_CPU_PARTIDS },
    { "pmgs", AT(pmgs), 1, 1, 2 },
    { "ddr-rate", AT(ddr_rate), 1, 1, TIMED_MAX_RATE },
    { "ddr-flag", AT(ddr_flag), DDR_FLAG_STICKY, 0, DDR_FLAG_TOGGLE },
    { "ddr-wraps", AT(ddr_wraps), 0, 0, 1 },
    { "ddr-start-keeps", AT(ddr_start_keeps), 0, 0, 1 },
    { "ddr-latency-ns", AT(ddr_latency_ns), 0, 0, UINT64_MAX },
    { "s3-keeps", AT(s3_keeps), 0, 0, 1 },
    { "fw-tad-cnt", AT(fw_tad_cnt), CN10K_TRUTH, 0, UINT64_MAX },
    { "fw-page-size", AT(fw_page_size), CN10K_TRUTH, 0, UINT64_MAX },
    { "fw-pmu-page-size", AT(fw_pmu_page_size), CN10K_TRUTH, 0, UINT64_MAX },
    { "fw-window", AT(fw_window), CN10K_TRUTH, 0, UINT64_MAX },
};

static void get_setting(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    const Setting *setting = opaque;

    visit_type_uint64(v, name, (void *)obj + setting->offset, errp);
}

static void set_setting(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    const Setting *setting = opaque;
    uint64_t *field = (void *)obj + setting->offset;
    uint64_t value;

    if (!visit_type_uint64(v, name, &value, errp)) {
        return;
    }
    if (value < setting->min || value > setting->max) {
        error_setg(errp, "%s must be from %" PRIu64 " to %" PRIu64 ", not %"
                   PRIu64, name, setting->min, setting->max, value);
        return;
    }
    *field = value;
}

static DeviceState *new_child(Cn10kMachine *s, const char *type)
{
    DeviceState *dev = qdev_new(type);

    object_property_add_child(OBJECT(s), type, OBJECT(dev));
    return dev;
}

static DeviceState *new_cache_user(Cn10kMachine *s, const char *type)
{
    DeviceState *dev = new_child(s, type);

    object_property_set_link(OBJECT(dev), "cache", OBJECT(s->cache),
                             &error_abort);
    return dev;
}

static void realize_at(DeviceState *dev, hwaddr base)
{
    sysbus_realize_and_unref(SYS_BUS_DEVICE(dev), &error_fatal);
    sysbus_mmio_map(SYS_BUS_DEVICE(dev), 0, base);
}

static void cn10k_suspend(void)
{
    Cn10kMachine *s = CN10K_MACHINE(qdev_get_machine());
    const char *const pmus[] = { TYPE_MARVELL_TAD, TYPE_MARVELL_DDR };

    for (unsigned i = 0; i < ARRAY_SIZE(pmus) && !s->s3_keeps; i++) {
        Object *pmu = object_resolve_path_component(OBJECT(s), pmus[i]);

        if (pmu) {
            device_cold_reset(DEVICE(pmu));
        }
    }
}

static void cn10k_init(MachineState *ms)
{
    Cn10kMachineClass *cmc = CN10K_MACHINE_GET_CLASS(ms);
    Cn10kMachine *s = CN10K_MACHINE(ms);
    DeviceState *dev;

    cmc->parent_init(ms);

    dev = new_child(s, TYPE_RIG_CACHE);
    qdev_prop_set_uint32(dev, "slices", s->tads);
    qdev_prop_set_uint32(dev, "sets",
                         s->tad_kib * KiB / (LLC_WAYS * RIG_CACHE_LINE_SIZE));
    qdev_prop_set_uint32(dev, "ways", LLC_WAYS);
    qdev_prop_set_uint32(dev, "partitions", MPAM_CPU_PARTIDS);
    qdev_prop_set_uint32(dev, "cpus", ms->smp.max_cpus);
    qdev_realize_and_unref(dev, NULL, &error_fatal);
    s->cache = RIG_CACHE(dev);

    dev = new_cache_user(s, TYPE_MPAM_CPUS);
    qdev_prop_set_uint32(dev, "pmgs", s->pmgs);
    qdev_realize_and_unref(dev, NULL, &error_fatal);

    dev = new_cache_user(s, TYPE_MPAM_MSC);
    qdev_prop_set_uint32(dev, "partids", s->partids);
    qdev_prop_set_uint32(dev, "pmgs", s->pmgs);
    realize_at(dev, CN10K_MSC_BASE);

    dev = new_cache_user(s, TYPE_MARVELL_TAD);
    qdev_prop_set_bit(dev, "has-filter", cmc->tad_has_filter);
    realize_at(dev, TAD_BASE);

    if (cmc->has_ddr) {
        dev = new_child(s, TYPE_MARVELL_DDR);
        qdev_prop_set_uint64(dev, "rate", s->ddr_rate);
        qdev_prop_set_uint32(dev, "flag", s->ddr_flag);
        qdev_prop_set_bit(dev, "wraps", s->ddr_wraps);
        qdev_prop_set_bit(dev, "start-keeps", s->ddr_start_keeps);
        qdev_prop_set_uint64(dev, "latency-ns", s->ddr_latency_ns);
        realize_at(dev, DDR_BASE);
    }
    cn10k_build_fdt(s);
    arm_system_suspend = cn10k_suspend;
}

static void cn10k_class_init(ObjectClass *oc, void *data)
{
    Cn10kMachineClass *cmc = CN10K_MACHINE_CLASS(oc);
    VirtMachineClass *vmc = VIRT_MACHINE_CLASS(oc);
    MachineClass *mc = MACHINE_CLASS(oc);

    mc->desc = "virt with the last-level cache of a Marvell CN10K";
    mc->default_cpu_type = ARM_CPU_TYPE_NAME("neoverse-n2");
    cmc->parent_init = mc->init;
    mc->init = cn10k_init;
    for (unsigned i = 0; i < ARRAY_SIZE(settings); i++) {
        const Setting *s = &settings[i];
        ObjectProperty *prop;

        prop = object_class_property_add(oc, s->name, "uint64", get_setting,
                                         set_setting, NULL, (void *)s);
        object_property_set_default_uint(prop, s->initial);
    }

    /* virt's PPTT has no caches; ours replaces it. */
    vmc->no_cpu_topology = true;
    vmc->acpi_build_extra = cn10k_build_acpi;

    cmc->tad_hid = "MRVL000B";
    cmc->tad_compatible = "marvell,cn10k-tad-pmu";
    cmc->tad_has_filter = true;
    cmc->has_ddr = true;
}

static void odyssey_class_init(ObjectClass *oc, void *data)
{
    Cn10kMachineClass *cmc = CN10K_MACHINE_CLASS(oc);

    MACHINE_CLASS(oc)->desc =
        "virt with the last-level cache of a Marvell Odyssey";
    cmc->tad_hid = "MRVL000D";
    cmc->tad_compatible = NULL;
    /* Its PARTID field is at 18:10, and too little else is known of it. */
    cmc->tad_has_filter = false;
    /* Its DDR controller has other registers. */
    cmc->has_ddr = false;
}

static const TypeInfo cn10k_types[] = {
    {
        .name = TYPE_CN10K_MACHINE,
        .parent = TYPE_VIRT_MACHINE,
        .instance_size = sizeof(Cn10kMachine),
        .class_size = sizeof(Cn10kMachineClass),
        .class_init = cn10k_class_init,
    }, {
        .name = MACHINE_TYPE_NAME("odyssey"),
        .parent = TYPE_CN10K_MACHINE,
        .class_init = odyssey_class_init,
    },
};

DEFINE_TYPES(cn10k_types)
