// SPDX-License-Identifier: GPL-2.0
/* Run the program that argv[0] names. The build lists them in PROGRAMS(). */

#include <err.h>
#include <errno.h>
#include <string.h>

typedef int main_fn(int argc, char **argv);

/* The second argument is the name that the program's main() was compiled under. */
#define ENTRY(name, ...)	{ name, ({ extern main_fn __VA_ARGS__; __VA_ARGS__; }) },

int main(int argc, char **argv)
{
	const struct program {
		const char *name;
		main_fn *main;
	} programs[] = { PROGRAMS(ENTRY) {} };

	for (const struct program *program = programs; program->name; program++)
		if (!strcmp(program->name, program_invocation_short_name))
			return program->main(argc, argv);
	errx(2, "there is no such program");
}
