/*
 * What a CN10K's firmware says about the uncore, in DT and in ACPI
 *
 * Sources: Linux's DT bindings marvell-cn10k-tad.yaml and -ddr.yaml, and
 * ACPICA's actbl2.h for the layouts of PPTT and MPAM. Linux finds MPAM through
 * ACPI only.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/acpi/acpi.h"
#include "hw/acpi/aml-build.h"
#include "system/device_tree.h"
#include "cn10k.h"
#include "marvell_ddr.h"
#include "marvell_tad.h"
#include "mpam.h"

#define LLC_CACHE_ID 1

#define PPTT_PACKAGE            BIT(0)
#define PPTT_PROCESSOR_ID_VALID BIT(1)
#define PPTT_LEAF               BIT(3)

/* Size, sets, associativity and line size */
#define PPTT_GEOMETRY_VALID     (BIT(0) | BIT(1) | BIT(2) | BIT(6))
#define PPTT_CACHE_TYPE_VALID   BIT(4)
#define PPTT_CACHE_ID_VALID     BIT(7)

enum { PPTT_DATA = 0 << 2, PPTT_CODE = 1 << 2, PPTT_UNIFIED = 2 << 2 };

#define MPAM_MSC_NODE_SIZE 72
#define MPAM_RESOURCE_NODE_SIZE 24

#define TAD_PROPERTIES 3

typedef struct TadDescription {
    uint64_t window;
    struct {
        const char *name;
        uint32_t value;
    } properties[TAD_PROPERTIES];
} TadDescription;

static uint64_t claim(uint64_t setting, uint64_t truth)
{
    return setting == CN10K_TRUTH ? truth : setting;
}

static TadDescription describe_tads(Cn10kMachine *s)
{
    return (TadDescription) {
        .window = claim(s->fw_window, s->tads * TAD_STRIDE),
        .properties = {
            { "marvell,tad-cnt", claim(s->fw_tad_cnt, s->tads) },
            { "marvell,tad-page-size", claim(s->fw_page_size, TAD_STRIDE) },
            { "marvell,tad-pmu-page-size",
              claim(s->fw_pmu_page_size, TAD_PMU_PAGE_SIZE) },
        },
    };
}

static void add_tad_node(Cn10kMachine *s)
{
    const char *compatible = CN10K_MACHINE_GET_CLASS(s)->tad_compatible;
    g_autofree char *node = g_strdup_printf("/pmu@%llx", TAD_BASE);
    TadDescription tads = describe_tads(s);
    void *fdt = MACHINE(s)->fdt;

    if (!compatible) {
        return;
    }
    qemu_fdt_add_subnode(fdt, node);
    qemu_fdt_setprop_string(fdt, node, "compatible", compatible);
    qemu_fdt_setprop_sized_cells(fdt, node, "reg", 2, TAD_BASE, 2, tads.window);
    for (int i = 0; i < TAD_PROPERTIES; i++) {
        qemu_fdt_setprop_cell(fdt, node, tads.properties[i].name,
                              tads.properties[i].value);
    }
}

static void add_ddr_node(void *fdt)
{
    g_autofree char *node = g_strdup_printf("/pmu@%llx", DDR_BASE);

    qemu_fdt_add_subnode(fdt, node);
    qemu_fdt_setprop_string(fdt, node, "compatible", "marvell,cn10k-ddr-pmu");
    qemu_fdt_setprop_sized_cells(fdt, node, "reg", 2, DDR_BASE, 2, DDR_SIZE);
}

void cn10k_build_fdt(Cn10kMachine *s)
{
    add_tad_node(s);
    if (CN10K_MACHINE_GET_CLASS(s)->has_ddr) {
        add_ddr_node(MACHINE(s)->fdt);
    }
}

static Aml *mmio_device(const char *name, const char *hid, uint64_t base,
                        uint64_t size)
{
    Aml *dev = aml_device("\\_SB.%s", name);
    Aml *crs = aml_resource_template();

    aml_append(crs, aml_qword_memory(AML_POS_DECODE, AML_MIN_FIXED,
                                     AML_MAX_FIXED, AML_NON_CACHEABLE,
                                     AML_READ_WRITE, 0, base, base + size - 1,
                                     0, size));
    aml_append(dev, aml_name_decl("_HID", aml_string("%s", hid)));
    aml_append(dev, aml_name_decl("_UID", aml_int(0)));
    aml_append(dev, aml_name_decl("_CRS", crs));
    return dev;
}

static void build_ssdt(Cn10kMachine *s, GArray *blob)
{
    Cn10kMachineClass *cmc = CN10K_MACHINE_GET_CLASS(s);
    TadDescription tads = describe_tads(s);
    Aml *ssdt = init_aml_allocator();
    Aml *dev = mmio_device("TAD0", cmc->tad_hid, TAD_BASE, tads.window);
    Aml *properties = aml_package(TAD_PROPERTIES);
    Aml *dsd = aml_package(2);

    for (int i = 0; i < TAD_PROPERTIES; i++) {
        Aml *property = aml_package(2);

        aml_append(property, aml_string("%s", tads.properties[i].name));
        aml_append(property, aml_int(tads.properties[i].value));
        aml_append(properties, property);
    }
    /* The Device Properties UUID */
    aml_append(dsd, aml_touuid("DAFFD814-6EBA-4D8C-8A91-BC9BBF4AA301"));
    aml_append(dsd, properties);

    aml_append(dev, aml_name_decl("_DSD", dsd));
    aml_append(ssdt, dev);
    if (cmc->has_ddr) {
        aml_append(ssdt, mmio_device("DDR0", "MRVL000A", DDR_BASE, DDR_SIZE));
    }

    g_array_append_vals(blob, ssdt->buf->data, ssdt->buf->len);
    free_aml_allocator();
}

static void append(GArray *blob, uint64_t value, int size)
{
    build_append_int_noprefix(blob, value, size);
}

/* The CPUs' own caches have no @llc: only their place and type matter. */
static void pptt_cache(GArray *blob, uint8_t type, uint32_t next_level,
                       const RigCacheGeometry *llc)
{
    uint32_t sets = llc ? llc->slices * llc->sets : 0;
    uint32_t ways = llc ? llc->ways : 0;

    append(blob, 1, 1);                 /* Type: cache */
    append(blob, 28, 1);                /* Length */
    append(blob, 0, 2);                 /* Reserved */
    append(blob, PPTT_CACHE_TYPE_VALID |
           (llc ? PPTT_GEOMETRY_VALID | PPTT_CACHE_ID_VALID : 0), 4);
    append(blob, next_level, 4);
    append(blob, sets * ways * RIG_CACHE_LINE_SIZE, 4);
    append(blob, sets, 4);
    append(blob, ways, 1);
    append(blob, type, 1);              /* Attributes */
    append(blob, RIG_CACHE_LINE_SIZE, 2);
    append(blob, llc ? LLC_CACHE_ID : 0, 4);
}

static void pptt_processor(GArray *blob, uint32_t flags, uint32_t parent,
                           uint32_t id, const uint32_t *caches, int count)
{
    append(blob, 0, 1);                 /* Type: processor */
    append(blob, 20 + 4 * count, 1);    /* Length */
    append(blob, 0, 2);                 /* Reserved */
    append(blob, flags, 4);
    append(blob, parent, 4);
    append(blob, id, 4);
    append(blob, count, 4);
    for (int i = 0; i < count; i++) {
        append(blob, caches[i], 4);
    }
}

static void build_cache_pptt(Cn10kMachine *s, GArray *blob)
{
    /* Nodes refer to each other by their offset from the table's header. */
    uint32_t start = blob->len - 36;
    uint32_t l1[2], l2, l3, package;

    l3 = blob->len - start;
    pptt_cache(blob, PPTT_UNIFIED, 0, rig_cache_geometry(s->cache));
    l2 = blob->len - start;
    pptt_cache(blob, PPTT_UNIFIED, 0, NULL);
    l1[0] = blob->len - start;
    pptt_cache(blob, PPTT_DATA, l2, NULL);
    l1[1] = blob->len - start;
    pptt_cache(blob, PPTT_CODE, l2, NULL);

    package = blob->len - start;
    pptt_processor(blob, PPTT_PACKAGE, 0, 0, &l3, 1);
    for (unsigned cpu = 0; cpu < MACHINE(s)->smp.max_cpus; cpu++) {
        pptt_processor(blob, PPTT_PROCESSOR_ID_VALID | PPTT_LEAF, package, cpu,
                       l1, ARRAY_SIZE(l1));
    }
}

static void build_mpam(Cn10kMachine *s, GArray *blob)
{
    append(blob, MPAM_MSC_NODE_SIZE + MPAM_RESOURCE_NODE_SIZE, 2);
    append(blob, 0, 1);                 /* Interface: MMIO */
    append(blob, 0, 1);                 /* Reserved */
    append(blob, 0, 4);                 /* Identifier */
    append(blob, CN10K_MSC_BASE, 8);
    append(blob, MPAM_MSC_SIZE, 4);
    for (int i = 0; i < 8; i++) {
        append(blob, 0, 4);             /* No overflow or error interrupt */
    }
    append(blob, 0, 4);                 /* MAX_NRDY_USEC */
    append(blob, 0, 8);                 /* No linked device */
    append(blob, 0, 4);                 /* Its instance */
    append(blob, 1, 4);                 /* Resource nodes */

    append(blob, 0, 4);                 /* Identifier */
    append(blob, 0, 1);                 /* RIS index */
    append(blob, 0, 2);                 /* Reserved */
    append(blob, 0, 1);                 /* Locator type: processor cache */
    append(blob, LLC_CACHE_ID, 8);
    append(blob, 0, 4);                 /* Reserved */
    append(blob, 0, 4);                 /* Functional dependencies */
}

void cn10k_build_acpi(MachineState *ms, GArray *table_offsets, GArray *blob,
                      BIOSLinker *linker)
{
    static const struct {
        const char *signature;
        uint8_t revision;
        void (*build)(Cn10kMachine *s, GArray *blob);
    } tables[] = {
        { "SSDT", 2, build_ssdt },
        { "PPTT", 3, build_cache_pptt },
        { "MPAM", 1, build_mpam },
    };

    for (int i = 0; i < ARRAY_SIZE(tables); i++) {
        AcpiTable table = {
            .sig = tables[i].signature,
            .rev = tables[i].revision,
            .oem_id = VIRT_MACHINE(ms)->oem_id,
            .oem_table_id = VIRT_MACHINE(ms)->oem_table_id,
        };

        acpi_add_table(table_offsets, blob);
        acpi_table_begin(&table, blob);
        tables[i].build(CN10K_MACHINE(ms), blob);
        acpi_table_end(linker, &table);
    }
}
