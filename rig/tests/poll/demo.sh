#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# make demo: a day of counting, over many wraps.
set -eu
# shellcheck source=lib.sh
. /opt/tests/poll/lib.sh

echo "# Count one L3's lookups for a day, which an idle guest skips through."
show "perf stat -C 0 -e $L3_ALL sleep 86400" | tee /tmp/stat

echo "# The model's own record agrees, though the 48-bit counter went round and round."
show "ledger l3.0.0xff04.enabled"
# shellcheck disable=SC2016 # show expands it
show 'echo $(($(ledger l3.0.0xff04.enabled) >> 48)) wraps'
grep -q " $(ledger l3.0.0xff04.enabled) " /tmp/stat
