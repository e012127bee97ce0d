/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNCORE_OFFLINE_H
#define __PERF_UNCORE_OFFLINE_H

struct perf_pmu;

double perf_pmu__offline_share(const struct perf_pmu *pmu, int known);

#endif /* __PERF_UNCORE_OFFLINE_H */
