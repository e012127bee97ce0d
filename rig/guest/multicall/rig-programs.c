// SPDX-License-Identifier: GPL-2.0
/* Run the program that argv[0] names. The build lists them in PROGRAMS(). */

#include <err.h>
#include <errno.h>
#include <string.h>

#define DECLARE(name, function)	int function(int argc, char **argv);
#define ENTRY(name, function)	{ name, function },

PROGRAMS(DECLARE)

static const struct program {
	const char *name;
	int (*main)(int argc, char **argv);
} programs[] = { PROGRAMS(ENTRY) {} };

int main(int argc, char **argv)
{
	for (const struct program *program = programs; program->name; program++)
		if (!strcmp(program->name, program_invocation_short_name))
			return program->main(argc, argv);
	errx(2, "there is no such program");
}
