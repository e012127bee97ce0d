/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RIG_APPLICATION_H
#define RIG_APPLICATION_H

/* What becomes of a region once it is locked */
enum use { UNUSED, MAPPED, BUSY, USES };

/* Map the region and fill it. If it is to be BUSY, a paused task is ready to write to it. */
void start_application(enum use use);

/* Have that task read and write every line in turn, on OTHER_CPU. Returns after a pass. */
void resume_application(void);

/* Returns once it has finished a pass. */
void pause_application(void);

/* Fail unless the paused region has just what was written to it. */
void expect_content(void);

/* NULL for an UNUSED region */
char *application_memory(void);

#endif
