// SPDX-License-Identifier: GPL-2.0
/* perf iostat is perf stat --iostat. */
#include <errno.h>
#include <stdlib.h>

#include "builtin.h"

int cmd_iostat(int argc, const char **argv)
{
	const char **args = calloc(argc + 2, sizeof(*args));
	int nr = 0, ret;

	if (!args)
		return -ENOMEM;

	args[nr++] = "stat";
	args[nr++] = "--iostat";
	for (int i = 1; i < argc; i++)
		args[nr++] = argv[i];

	ret = cmd_stat(nr, args);
	free(args);
	return ret;
}
