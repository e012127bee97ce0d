/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RIG_LEAKS_H
#define RIG_LEAKS_H

/* A case for the end of a boot with kmemleak=on */
void nothing_leaked(int unused);

#endif
