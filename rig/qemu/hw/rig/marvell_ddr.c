/*
 * The performance counters of a Marvell CN10K's DDR controller
 *
 * The only source is Linux's marvell_cn10k_ddr_pmu.c, whose name for each
 * register is given below. The eight programmable counters stop at their
 * maximum, and a start operation sets them all to 0. The two free-running ones
 * wrap, and have controls of their own. The width is a guess: the driver masks
 * with 49 bits, and speaks of 48. Three accesses in four are reads here, and no
 * other event occurs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/timer.h"
#include "hw/registerfields.h"
#include "hw/sysbus.h"
#include "ledger.h"
#include "marvell_ddr.h"
#include "timed_counter.h"

#define TYPE_MARVELL_DDR "marvell-ddr"
OBJECT_DECLARE_SIMPLE_TYPE(MarvellDdr, MARVELL_DDR)

#define DDR_COUNTERS 8
#define DDR_COUNTER_BITS 49

/* CN10K_DDRC_PERF_CNT_OP_MODE_CTRL */
REG64(OP_MODE, 0x8020)
    FIELD(OP_MODE, MANUAL, 0, 1)
/* CN10K_DDRC_PERF_CNT_START_OP_CTRL and _END_OP_CTRL */
REG64(START_OP, 0x8028)
REG64(END_OP, 0x8030)
/* CN10K_DDRC_PERF_CFG_BASE: one bit for each event */
REG64(CFG, 0x8040)
    FIELD(CFG, HIF_RD_OR_WR, 0, 1)
    FIELD(CFG, HIF_WR, 1, 1)
    FIELD(CFG, HIF_RD, 2, 1)
    FIELD(CFG, EVENTS, 0, 55)
    FIELD(CFG, ENABLE, 63, 1)
/* CN10K_DDRC_PERF_CNT_VALUE_BASE */
REG64(VALUE, 0x8080)
/* CN10K_DDRC_PERF_CNT_FREERUN_EN and _CTRL: bit n is for free counter n */
REG64(FREERUN_EN, 0x80c0)
REG64(FREERUN_CLEAR, 0x80c8)
/* CN10K_DDRC_PERF_CNT_VALUE_WR_OP and _RD_OP */
REG64(FREERUN_VALUE, 0x80d0)

enum { FREE_WRITES, FREE_READS, FREE_COUNTERS };

struct MarvellDdr {
    SysBusDevice parent_obj;

    MemoryRegion mmio;
    uint64_t rate;
    Notifier ledger;

    /* Under rig_lock */
    bool manual;
    bool started;
    uint64_t cfg[DDR_COUNTERS];
    TimedCounter counters[DDR_COUNTERS];
    uint64_t freerun_en;
    TimedCounter free[FREE_COUNTERS];
    uint64_t reads;
    uint64_t writes;
    int64_t stopped_at;
    uint64_t stopped_ns;
    uint64_t restarts;
};

static void ddr_select(MarvellDdr *s, unsigned i)
{
    uint64_t cfg = s->cfg[i];
    unsigned quarters = 4 * FIELD_EX64(cfg, CFG, HIF_RD_OR_WR) +
                        3 * FIELD_EX64(cfg, CFG, HIF_RD) +
                        FIELD_EX64(cfg, CFG, HIF_WR);
    TimedSource *source = NULL;

    if (s->started && FIELD_EX64(cfg, CFG, ENABLE)) {
        source = timed_source(s->rate * quarters / 4, "ddr.0x%" PRIx64,
                              FIELD_EX64(cfg, CFG, EVENTS));
    }
    timed_counter_select(&s->counters[i], source);
}

static void ddr_set_started(MarvellDdr *s, bool started)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    if (!s->manual) {
        rig_guest_error("ddr: only the manual mode is modelled");
    }
    if (s->started && !started) {
        s->stopped_at = now;
    } else if (!s->started && started && s->stopped_at) {
        s->stopped_ns += now - s->stopped_at;
        s->restarts++;
    }
    s->started = started;
    for (unsigned i = 0; i < DDR_COUNTERS; i++) {
        if (started) {
            timed_counter_write(&s->counters[i], 0);
        }
        ddr_select(s, i);
    }
}

static void ddr_enable_free(MarvellDdr *s, uint64_t bits)
{
    TimedSource *sources[] = {
        [FREE_WRITES] = timed_source(s->rate / 4, "ddr.free_writes"),
        [FREE_READS] = timed_source(s->rate * 3 / 4, "ddr.free_reads"),
    };

    s->freerun_en = bits;
    for (unsigned i = 0; i < FREE_COUNTERS; i++) {
        timed_counter_select(&s->free[i], bits & BIT(i) ? sources[i] : NULL);
    }
}

static uint64_t ddr_read(void *opaque, hwaddr addr, unsigned size)
{
    MarvellDdr *s = opaque;

    QEMU_LOCK_GUARD(&rig_lock);
    s->reads++;
    switch (addr) {
    case A_OP_MODE:
        return s->manual;
    case A_CFG ... A_CFG + 8 * (DDR_COUNTERS - 1):
        return s->cfg[(addr - A_CFG) / 8];
    case A_VALUE ... A_VALUE + 8 * (DDR_COUNTERS - 1):
        return timed_counter_read(&s->counters[(addr - A_VALUE) / 8]);
    case A_FREERUN_EN:
        return s->freerun_en;
    case A_FREERUN_VALUE ... A_FREERUN_VALUE + 8 * (FREE_COUNTERS - 1):
        return timed_counter_read(&s->free[(addr - A_FREERUN_VALUE) / 8]);
    default:
        rig_guest_error("ddr: read of unmapped offset 0x%" HWADDR_PRIx, addr);
        return 0;
    }
}

static uint64_t defined_bits(uint64_t value, uint64_t mask)
{
    if (value & ~mask) {
        rig_guest_error("ddr: 0x%" PRIx64 " has a reserved bit", value);
    }
    return value & mask;
}

static void ddr_write(void *opaque, hwaddr addr, uint64_t value, unsigned size)
{
    MarvellDdr *s = opaque;

    QEMU_LOCK_GUARD(&rig_lock);
    s->writes++;
    switch (addr) {
    case A_OP_MODE:
        s->manual = defined_bits(value, R_OP_MODE_MANUAL_MASK);
        break;
    case A_START_OP:
    case A_END_OP:
        if (defined_bits(value, 1)) {
            ddr_set_started(s, addr == A_START_OP);
        }
        break;
    case A_CFG ... A_CFG + 8 * (DDR_COUNTERS - 1):
        s->cfg[(addr - A_CFG) / 8] =
            defined_bits(value, R_CFG_EVENTS_MASK | R_CFG_ENABLE_MASK);
        ddr_select(s, (addr - A_CFG) / 8);
        break;
    case A_FREERUN_EN:
        ddr_enable_free(s, defined_bits(value, BIT(FREE_COUNTERS) - 1));
        break;
    case A_FREERUN_CLEAR:
        value = defined_bits(value, BIT(FREE_COUNTERS) - 1);
        for (unsigned i = 0; i < FREE_COUNTERS; i++) {
            if (value & BIT(i)) {
                timed_counter_write(&s->free[i], 0);
            }
        }
        break;
    default:
        rig_guest_error("ddr: write to unmapped offset 0x%" HWADDR_PRIx, addr);
    }
}

static const MemoryRegionOps ddr_ops = {
    .read = ddr_read,
    .write = ddr_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 8, .max_access_size = 8 },
    .impl = { .min_access_size = 8, .max_access_size = 8 },
};

static void ddr_write_ledger(Notifier *writer, void *snapshot)
{
    MarvellDdr *s = container_of(writer, MarvellDdr, ledger);

    rig_ledger_put(snapshot, s->reads, "ddr.reads");
    rig_ledger_put(snapshot, s->writes, "ddr.writes");
    rig_ledger_put(snapshot, s->restarts, "ddr.restarts");
    rig_ledger_put(snapshot, s->stopped_ns, "ddr.stopped_ns");
}

void marvell_ddr_create(uint64_t rate)
{
    MarvellDdr *s = MARVELL_DDR(qdev_new(TYPE_MARVELL_DDR));

    s->rate = rate;
    for (unsigned i = 0; i < DDR_COUNTERS; i++) {
        timed_counter_init(&s->counters[i], DDR_COUNTER_BITS, true);
    }
    for (unsigned i = 0; i < FREE_COUNTERS; i++) {
        timed_counter_init(&s->free[i], DDR_COUNTER_BITS, false);
    }
    s->ledger.notify = ddr_write_ledger;
    rig_ledger_add_writer(&s->ledger);

    memory_region_init_io(&s->mmio, OBJECT(s), &ddr_ops, s, TYPE_MARVELL_DDR,
                          DDR_SIZE);
    sysbus_init_mmio(SYS_BUS_DEVICE(s), &s->mmio);
    sysbus_realize_and_unref(SYS_BUS_DEVICE(s), &error_fatal);
    sysbus_mmio_map(SYS_BUS_DEVICE(s), 0, DDR_BASE);
}

static const TypeInfo ddr_types[] = {
    {
        .name = TYPE_MARVELL_DDR,
        .parent = TYPE_SYS_BUS_DEVICE,
        .instance_size = sizeof(MarvellDdr),
    },
};

DEFINE_TYPES(ddr_types)
