# SPDX-License-Identifier: GPL-2.0
#
# The public commands. scripts/glue/ does the work, and reads the variables of
# docs/building.md from the environment that make sets.

COMMANDS := demo test compare bench stress mutate coverage series apply dist check-series tree \
	refresh fetch bundle

# A $ in one of these is text, as in the shell that has handed it over.
$(foreach name,OUT KERNEL_SRC QEMU_SRC SPARSE_SRC KERNEL_IMAGE KERNEL_MODULES CACHE BRANCH ONLY, \
	$(if $(value $(name)),$(eval override export $(name) := $$(value $(name)))))

.PHONY: help $(COMMANDS)
.NOTPARALLEL:

help:
	@echo 'make demo [ONLY=glob]  build, boot and show each feature as a user would type it'
	@echo 'make test [ONLY=glob]  linters, KUnit, selftests and scenarios'
	@echo 'make compare           each fix, on the stock and the patched kernel'
	@echo 'make bench [ONLY=glob] what the series costs, beside stock'
	@echo 'make stress [SEED=n]   a million random operations, under KASAN and PREEMPT_RT'
	@echo 'make mutate            undo each fix, and make wrong edits: a test must notice'
	@echo 'make coverage          which of the added lines the tests run'
	@echo 'make series OUT=dir    export the patches, ready for git am'
	@echo 'make apply KERNEL_SRC=dir [TOPICS=...] [CONFLICTS=merge]'
	@echo '                       put them on a new branch of your own tree'
	@echo 'make dist [OUT=dir]    a tarball of this repository'
	@echo 'make check-series      build, lint and boot every patch; ONLY=topic for one'
	@echo 'make tree              git trees of Linux and QEMU, with the patches as commits'
	@echo 'make refresh           write those commits back into this repository'
	@echo 'make fetch             download everything now, so that the rest runs offline'
	@echo 'make bundle [OUT=dir]  static selftests, to copy to a real machine'
	@echo 'rig/run --help         boot a board and run a command in it'
	@echo 'BASE=6.12 or BASE=6.18 selects an LTS kernel: for test, compare, series, apply, tree, refresh'

$(COMMANDS):
	@scripts/launch $@
