/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNCORE_DOMAIN_H
#define __PERF_UNCORE_DOMAIN_H

#include <stdbool.h>

struct evlist;

int evlist__one_cpu_per_domain(struct evlist *evlist, bool whole_machine);

#endif /* __PERF_UNCORE_DOMAIN_H */
