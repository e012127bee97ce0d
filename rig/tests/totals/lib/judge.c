// SPDX-License-Identifier: GPL-2.0
/*
 * Each figure must be right, or marked as partial and have a reason to be.
 * Each domain that the CPU list touches must be in one row, all the time.
 */

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "ledger.h"
#include "totals.h"

#define TOLERANCE	0.01
#define MARKED_EXCESS	0.03
#define MAX_COMPLAINTS	8

/* Seconds: what perf may take to start or read all counters. Only short spans allow for it. */
#define SKEW		0.15
#define SHORT_SPAN	4

/* Seconds: how far an event's enabled time may be from its count, which is all that a rate needs */
#define RATE_SKEW	0.0005

/* Seconds: how far perf's timestamps may be from the workload's */
#define CLOCK_OFFSET	0.5

struct coverage *coverage;

static const struct draw *draw;
static const struct outcome *outcome;
static struct figure *figures;
static int figure_count, complaints;
static char *ledger;

/* The row of each unit, or -1 if it must not be counted */
static int rows[3][MAX_UNITS];

/* The figures of one interval, or of the whole run */
struct report {
	const struct figure *first, *end;
	double from, to;
	bool whole_run;
};

static void complain(const char *format, ...)
{
	va_list args;

	if (complaints++ >= MAX_COMPLAINTS)
		return;
	printf("# FAILED: ");
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf("\n");
}

static int row_of(const struct family *family, const struct unit *unit)
{
	return rows[family - board.families][unit - family->units];
}

static bool asks_for(const struct item *item, const struct unit *unit)
{
	return !item->pmu || !strcmp(item->pmu, unit->pmu);
}

/* Whether the figure would include the unit, were that in its row */
static bool is_about(const struct figure *figure, const struct unit *unit)
{
	if (draw->aggregation == PER_CPU && figure->item->family->pmu_count > 1 &&
	    strcmp(figure->pmu, unit->pmu))
		return false;
	return asks_for(figure->item, unit);
}

/* If the owner is not listed, perf may choose. Its choice is where the first count shows. */
static int find_row(const struct family *family, int index)
{
	const struct unit *unit = &family->units[index];
	int row = -1, evidence = 0;

	for (int cpu = unit->first; cpu <= unit->last; cpu++) {
		int candidate;

		if (!draw->listed[cpu] || (draw->listed[unit->owner] && cpu != unit->owner))
			continue;
		candidate = row_labelled(draw->aggregation, board.labels[draw->aggregation][cpu]);
		row = row < 0 ? candidate : row;
		for (const struct figure *f = figures; cpu != unit->owner &&
		     f < figures + figure_count && f->time == figures->time; f++) {
			int weight = isnan(f->value) ? 0 : f->value ? 2 : 1;

			if (f->row == candidate && f->item->family == family && is_about(f, unit) &&
			    weight > evidence) {
				evidence = weight;
				row = candidate;
			}
		}
	}
	return row;
}

/*
 * The TAD also counts perf's own accesses around the workload, which only the
 * account of its enabled counters has. The cache's account bounds that one, which
 * would go along with a counter that stopped, or with two for one event.
 *
 * The code of a suspend misses far more than the workload. So a ratio that is
 * marked for a suspend can be held only to the time that it covers.
 */
static double guest_events(const struct figure *figure, const struct quantity *event)
{
	bool of_a_part = draw->suspend && figure->share < 100 && figure->item->quantity->divisor;
	double during = ledger_moved(outcome->ledgers[1], outcome->ledgers[2], event->source);
	double enabled;
	char pattern[48];

	sprintf(pattern, "tad.enabled.*.0x%llx.*", event->config);
	enabled = ledger_moved(outcome->ledgers[0], outcome->ledgers[3], pattern);
	return (of_a_part || enabled > 0.9 * during) && enabled < 1.75 * during ? enabled : during;
}

/* NAN if the ledger cannot tell */
static double occurred(const struct figure *figure, const struct unit *unit,
		       struct quantity *event, const struct report *report)
{
	const struct family *family = figure->item->family;
	double *rate = &event->rates[unit - family->units];
	char name[64];

	if (!*unit->source || !*event->source)
		return 0;
	if (family->sees_guest)
		return report->whole_run ? guest_events(figure, event) : NAN;
	if (!*rate) {
		ledger = ledger ?: ledger_snapshot();
		sprintf(name, "%s.%s.rate", unit->source, event->source);
		*rate = ledger_sum(ledger, name);
		if (!*rate)
			complain("the ledger has no %s, so nothing ever counted it", name);
	}
	return *rate * (report->to - report->from);
}

/* What the units of a figure add up to, and went through */
struct truth {
	int units;
	double value;
	bool crowded, disturbed, recovered, absent;
};

static void add_history(struct truth *truth, const struct unit *unit, const struct report *report)
{
	int last_off = draw->first_off + draw->off_count - 1;

	truth->crowded |= draw->crowded && !strcmp(draw->crowded, unit->pmu);
	if (!draw->suspend &&
	    (!draw->off_count || draw->first_off > unit->last || last_off < unit->first))
		return;
	if (report->from > outcome->returned + CLOCK_OFFSET) {
		truth->recovered = true;
	} else if (report->to > outcome->left - CLOCK_OFFSET) {
		truth->disturbed = true;
		truth->absent |= draw->first_off <= unit->first && last_off >= unit->last &&
				 report->from > outcome->left - CLOCK_OFFSET;
	}
}

static struct truth find_truth(const struct figure *figure, const struct report *report)
{
	const struct family *family = figure->item->family;
	struct quantity *quantity = figure->item->quantity;
	struct quantity *parts = quantity->parts ?: quantity;
	struct truth truth = {};
	double divisor = 0;

	for (const struct unit *u = family->units; u < family->units + family->unit_count; u++) {
		if (row_of(family, u) != figure->row || !is_about(figure, u))
			continue;
		truth.units++;
		add_history(&truth, u, report);
		for (int i = 0; i < (quantity->part_count ?: 1); i++)
			truth.value += occurred(figure, u, &parts[i], report);
		if (quantity->divisor)
			divisor += occurred(figure, u, quantity->divisor, report);
	}
	if (figure->item->named)
		truth.value *= quantity->factor;
	if (quantity->per_second)
		truth.value /= report->to - report->from;
	if (quantity->divisor)
		truth.value /= divisor;
	return truth;
}

/* Returns what is wrong, if anything. No comparison holds with a truth that is unknown. */
static const char *judge_figure(const struct figure *figure, const struct truth *truth,
				const struct report *report)
{
	double seconds = report->to - report->from, error = figure->value - truth->value;
	bool steady_rate = figure->item->quantity->per_second && !figure->item->family->sees_guest;
	double skew = steady_rate ? RATE_SKEW : SKEW;
	/* perf prints a metric with one decimal. */
	double slack = 0.051 + (seconds < SHORT_SPAN ? truth->value * skew / seconds : 0);

	/* A summary ends at the last interval's read, and the TAD sees perf print that. */
	if (figure->item->family->sees_guest && draw->summary)
		slack += truth->value * 2 * TOLERANCE;

	if (!truth->units)
		return figure->value > 0 ? "is in a row that should have none" : NULL;
	if (isnan(figure->value) && figure->item->quantity->parts) {
		coverage->refused++;
		return truth->absent || (truth->crowded && !report->whole_run) ?
		       NULL : "is refused without a reason";
	}
	if (figure->marked && !truth->crowded && !truth->disturbed)
		return "is marked without a reason";
	if (figure->share < 100) {
		coverage->marked++;
		return !truth->crowded && error > truth->value * MARKED_EXCESS + slack ?
		       "is marked, but too high" : NULL;
	}
	if (seconds >= SHORT_SPAN && !isnan(truth->value)) {
		coverage->whole++;
		coverage->recovered += truth->recovered;
	}
	return fabs(error) > truth->value * TOLERANCE + slack ? "is wrong, and not marked" : NULL;
}

static void expect_printed(const struct item *item, const struct unit *unit,
			   const struct report *report)
{
	int row = row_of(item->family, unit), copies = 0;

	if (row < 0 || !asks_for(item, unit) || (draw->metric_only && !item->quantity->parts))
		return;
	for (const struct figure *figure = report->first; figure < report->end; figure++)
		copies += figure->item == item && figure->row == row && is_about(figure, unit);
	if (item->copies ? copies != item->copies : !copies)
		complain("from %.1f to %.1f s, row '%s' has %s of %s %d times, not %d",
			 report->from, report->to, board.labels[draw->aggregation][row], item->term,
			 unit->pmu, copies, item->copies ?: 1);
}

static void judge_report(const struct report *report)
{
	for (const struct figure *figure = report->first; figure < report->end; figure++) {
		struct truth truth = find_truth(figure, report);
		const char *fault = judge_figure(figure, &truth, report);

		if (fault)
			complain("line %d: %s %s: %.6g, where the truth is %.6g", figure->line,
				 figure->item->term, fault, figure->value, truth.value);
	}
	for (const struct item *item = draw->items; item < draw->items + draw->item_count; item++)
		for (int i = 0; i < item->family->unit_count; i++)
			expect_printed(item, &item->family->units[i], report);
}

static void judge_reports(void)
{
	struct report report = { .end = figures };
	double last_interval = 0;
	int totals = 0;

	while (report.end < figures + figure_count) {
		report.first = report.end;
		while (report.end < figures + figure_count &&
		       report.end->time == report.first->time)
			report.end++;
		report.whole_run = !report.first->time;
		report.from = report.whole_run ? 0 : last_interval;
		report.to = report.whole_run ? outcome->ended : report.first->time;
		if (report.whole_run)
			totals++;
		else
			last_interval = report.to;
		judge_report(&report);
	}
	if (totals != (!draw->intervals || draw->summary))
		complain("there are %d reports on the whole run", totals);
	if (draw->intervals && fabs(last_interval - outcome->ended) > 2 * CLOCK_OFFSET)
		complain("the last interval ends at %.1f s", last_interval);
}

bool judge_draw(const struct draw *of, const struct outcome *result)
{
	draw = of;
	outcome = result;
	complaints = 0;
	figure_count = parse_figures(draw, outcome->output, &figures);
	if (outcome->status || !outcome->ended) {
		complain("perf ended with wait status %#x, %s its workload", outcome->status,
			 outcome->ended ? "after" : "without");
	} else if (figure_count < 0) {
		complain("line %d makes no sense", -figure_count);
	} else {
		for (int f = 0; f < board.family_count; f++)
			for (int i = 0; i < board.families[f].unit_count; i++)
				rows[f][i] = find_row(&board.families[f], i);
		judge_reports();
	}
	free(ledger);
	ledger = NULL;
	return !complaints;
}
