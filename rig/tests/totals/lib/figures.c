// SPDX-License-Identifier: GPL-2.0
/* Read perf stat's output, in any of its forms. What returns a bool says if it made sense. */

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "totals.h"

#define MAX_FIELDS	16
#define MAX_FIGURES	8192
#define NOT_COUNTED	"<not counted>"

/* perf says so of any group of names that several PMUs have. */
#define REGROUPED	"WARNING: events were regrouped to match PMUs"

static const struct draw *draw;
static struct figure figures[MAX_FIGURES];
static int figure_count;

/* What the figures of this line share. Its PMU carries over to a line that has only a metric. */
static struct figure line;

/* The headings of --metric-only */
static const struct item *columns[MAX_FIELDS];
static int column_count;

static bool number(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && !*end;
}

static bool add_figure(const struct item *item, double value)
{
	if (figure_count == MAX_FIGURES)
		errx(1, "perf printed too many figures");
	line.item = item;
	line.value = value;
	figures[figure_count++] = line;
	return item;
}

/* Its name comes after its unit. */
static const struct item *metric_named(const char *text)
{
	const char *space = strrchr(text, ' ');

	for (const struct item *item = draw->items; item < draw->items + draw->item_count; item++)
		if (item->quantity->parts && !strcmp(item->term, space ? space + 1 : text))
			return item;
	return NULL;
}

static bool take_metric(const struct item *item, const char *text)
{
	double value = NAN;

	return (!*text || !strcmp(text, "none") || number(text, &value)) && add_figure(item, value);
}

/* @name is TERM or PMU/TERM/. */
static bool take_count(const char *name, const char *text)
{
	char term[64];
	double value = NAN;

	if (sscanf(name, "%31[^/]/%63[^/]/", line.pmu, term) != 2 || !strchr(name, '/')) {
		snprintf(term, sizeof(term), "%s", name);
		*line.pmu = '\0';
	}
	if (!strcmp(term, "duration_time")) {
		*line.pmu = '\0';
		return true;
	}
	if (!strcmp(text, NOT_COUNTED)) {
		line.marked = true;
		line.share = 0;
	} else if (!number(text, &value)) {
		return false;
	}
	for (const struct item *item = draw->items; item < draw->items + draw->item_count; item++)
		if (!item->quantity->parts && !strcasecmp(item->term, term) &&
		    (!*line.pmu || strstr(line.pmu, item->family->name) == line.pmu))
			return add_figure(item, value);
	return false;
}

static bool take_mark(const char *text)
{
	int end = 0;

	line.marked = sscanf(text, "(%lf%%)%n", &line.share, &end) == 1 && end && !text[end];
	return line.marked;
}

/* Where only a partial line has a share, any share is a mark. */
static bool take_share(const char *text)
{
	if (!number(text, &line.share))
		return false;
	line.marked = line.share < 100 || draw->metric_only;
	return true;
}

/* The time, the row and its number of counters. Returns the fields after them. */
static char **take_prefix(char **field)
{
	const char *point = strchr(*field, '.');
	double counters;

	if (draw->intervals && point && strlen(point + 1) == 9 && number(*field, &line.time))
		field++;
	else if (draw->summary && draw->format == CSV && !strcmp(*field, "summary"))
		field++;
	if (draw->aggregation == MERGED)
		return field;
	if (!*field)
		return NULL;
	line.row = row_labelled(draw->aggregation, *field++);
	if (draw->aggregation != PER_CPU && (!*field || !number(*field++, &counters)))
		return NULL;
	return field;
}

static bool take_headings(char **field)
{
	int count = 0;

	for (; *field; field++)
		if (metric_named(*field))
			columns[count++] = metric_named(*field);
	column_count = count ?: column_count;
	return count;
}

/* A row may have nothing at all. */
static bool take_columns(char **field, int count)
{
	for (int i = 0; i < count; i++)
		if (count != column_count || !take_metric(columns[i], field[i]))
			return false;
	return true;
}

static int count_fields(char **field)
{
	int count = 0;

	while (field[count])
		count++;
	return count;
}

/* [COUNT [UNIT] EVENT] [# VALUE [UNIT] METRIC] [MARK] */
static bool take_plain(char **field)
{
	int count = count_fields(field), hash = 0;

	if (count && take_mark(field[count - 1]))
		count--;
	if (draw->metric_only)
		return take_columns(field, count);
	while (hash < count && strcmp(field[hash], "#"))
		hash++;
	if (hash && (hash < 2 || hash > 3 || !take_count(field[hash - 1], field[0])))
		return false;
	if (hash == count)
		return hash;
	return count - hash >= 3 && take_metric(metric_named(field[count - 1]), field[hash + 1]);
}

static bool take_csv(char **field)
{
	enum { COUNT, UNIT, EVENT, RUNNING, SHARE, VALUE, METRIC, FIELDS };
	int count = count_fields(field);

	if (draw->metric_only)
		return count && (!*field[count - 1] || take_mark(field[count - 1])) &&
		       take_columns(field, count - 1);
	if (count != FIELDS || ((*field[EVENT] || *field[SHARE]) && !take_share(field[SHARE])))
		return false;
	if (*field[EVENT] && !take_count(field[EVENT], field[COUNT]))
		return false;
	return *field[METRIC] ? take_metric(metric_named(field[METRIC]), field[VALUE]) :
				*field[EVENT];
}

static bool take_fields(char *text)
{
	char *fields[MAX_FIELDS + 1] = {}, **rest, *gap = strstr(text, NOT_COUNTED);
	bool plain = draw->format == PLAIN, heading = *text == '#';
	int count = 0;

	if (plain && strstr(text, " Performance counter stats for '") == text)
		return true;
	/* Its space does not end a field. */
	if (gap)
		gap[4] = '_';
	while (text && count < MAX_FIELDS) {
		char *field = strsep(&text, plain ? " " : ",");

		if (*field || !plain)
			fields[count++] = field;
	}
	if (gap)
		gap[4] = ' ';
	if (text || !count)
		return !text;
	if (draw->metric_only && take_headings(fields))
		return true;
	if (plain && count > 2 && !strcmp(fields[1], heading ? "time" : "seconds"))
		return true;
	rest = take_prefix(fields);
	return rest && (plain ? take_plain(rest) : take_csv(rest));
}

static bool is_one_of(const char *key, const char *keys)
{
	char padded[104];

	sprintf(padded, " %.95s ", key);
	return strstr(keys, padded);
}

static bool take_json(const char *text)
{
	char keys[MAX_FIELDS][96], values[MAX_FIELDS][96], label[100];
	const char *last_count = "", *last_value = "";
	int count = 0, end;
	bool good = true;

	for (; *text == (count ? ',' : '{') && count < MAX_FIELDS; count++) {
		end = 0;
		if (sscanf(++text, " \"%95[^\"]\" : %n", keys[count], &end) != 1 || !end)
			return false;
		text += end;
		end = *text == '"' ? strcspn(text + 1, "\"") : strcspn(text, ",}");
		snprintf(values[count], sizeof(*values), "%.*s", end, text + (*text == '"'));
		text += *text == '"' ? end + 1 + !!text[end + 1] : end;
	}
	if (strcmp(text, "}"))
		return false;

	/* First what holds for the whole line */
	for (int i = 0; i < count; i++) {
		if (!strcmp(keys[i], "interval")) {
			good &= number(values[i], &line.time);
		} else if (!strcmp(keys[i], "pcnt-running")) {
			good &= take_share(values[i]);
		} else if (is_one_of(keys[i], " socket die cache node core cpu ")) {
			sprintf(label, "%s%.95s", strcmp(keys[i], "cpu") ? "" : "CPU", values[i]);
			line.row = row_labelled(draw->aggregation, label);
		}
	}
	for (int i = 0; i < count; i++) {
		if (!strcmp(keys[i], "counter-value"))
			last_count = values[i];
		else if (!strcmp(keys[i], "event"))
			good &= take_count(values[i], last_count);
		else if (!strcmp(keys[i], "metric-value"))
			last_value = values[i];
		else if (!strcmp(keys[i], "metric-unit"))
			good &= !*values[i] || take_metric(metric_named(values[i]), last_value);
		else if (!is_one_of(keys[i], " socket die cache node core cpu counters ") &&
			 !is_one_of(keys[i], " interval unit event-runtime pcnt-running "))
			good &= take_metric(metric_named(keys[i]), values[i]);
	}
	return good;
}

/* Put @with in the place of the first @length characters of @at. It is no longer than they are. */
static void shorten(char *at, size_t length, const char *with)
{
	memmove(at + strlen(with), at + length, strlen(at + length) + 1);
	memcpy(at, with, strlen(with));
}

static void rename_word(char *text, const char *old, const char *new)
{
	char *at = strstr(text, old);

	if (at)
		shorten(at, strlen(old), new);
}

/* 6.12's perf has other words in JSON, and writes TERM [PMU] for PMU/TERM/. */
static void respell(char *text)
{
	char *bracket, *term, pmu[32], name[128];
	int end = 0;

	rename_word(text, "\"aggregate-number\"", "\"counters\"");
	rename_word(text, "\"(null)\"", "\"\"");

	bracket = strstr(text, " [");
	term = bracket;
	if (!bracket || sscanf(bracket, " [%31[^]]]%n", pmu, &end) != 1 || !end)
		return;
	while (term > text && !strchr(" ,\"", term[-1]))
		term--;
	*bracket = '\0';
	sprintf(name, "%s/%.63s/", pmu, term);
	shorten(term, bracket + end - term, name);
}

int parse_figures(const struct draw *of, const char *output, struct figure **found)
{
	char *copy = strdup(output), *rest = copy;
	int bad = 0;

	draw = of;
	figure_count = 0;
	column_count = 0;
	memset(&line, 0, sizeof(line));
	while (rest && !bad) {
		char *text = strsep(&rest, "\n");
		int before = figure_count;

		if (getenv("LTS"))
			respell(text);
		line.line++;
		line.time = 0;
		line.row = draw->aggregation == MERGED ? 0 : -1;
		line.marked = false;
		line.share = 100;
		if (!strcmp(text, REGROUPED) && strchr(draw->command, '{'))
			continue;
		if (*text && (!(draw->format == JSON ? take_json(text) : take_fields(text)) ||
			      (figure_count > before && line.row < 0)))
			bad = line.line;
	}
	free(copy);
	*found = figures;
	return bad ? -bad : figure_count;
}
