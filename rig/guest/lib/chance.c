// SPDX-License-Identifier: GPL-2.0
/* Random choices that a seed repeats */

#include <err.h>
#include <stdlib.h>
#include <sys/random.h>

#include "chance.h"

long setting(const char *name, long otherwise)
{
	const char *text = getenv(name);
	char *end;
	long value;

	if (!text)
		return otherwise;
	value = strtol(text, &end, 10);
	if (!*text || *end || value < 1)
		errx(2, "%s must be a positive number, not '%s'", name, text);
	return value;
}

long choose_seed(void)
{
	unsigned int entropy;

	if (getrandom(&entropy, sizeof(entropy), GRND_INSECURE) < 0)
		err(1, "getrandom");
	return setting("SEED", entropy / 2 + 1);
}

int pick(int choices)
{
	return random() % choices;
}
