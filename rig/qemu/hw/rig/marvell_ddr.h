/*
 * The performance counters of a Marvell CN10K's DDR controller
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_RIG_MARVELL_DDR_H
#define HW_RIG_MARVELL_DDR_H

/* The example in Linux's DT binding, marvell-cn10k-ddr.yaml */
#define DDR_BASE 0x87e1c0000000ULL
#define DDR_SIZE 0x10000

/* The controller makes @rate accesses a second. */
void marvell_ddr_create(uint64_t rate);

#endif
