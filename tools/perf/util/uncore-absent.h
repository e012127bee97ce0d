/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UNCORE_ABSENT_H
#define __PERF_UNCORE_ABSENT_H

#include <stdbool.h>

struct evlist;
struct evsel;

void evsel__watch_domains(struct evsel *evsel, bool one_total);
void evlist__mark_new_domains(struct evlist *evlist);

#endif /* __PERF_UNCORE_ABSENT_H */
