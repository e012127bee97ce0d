# SPDX-License-Identifier: GPL-2.0-or-later
# The devices that the rig's x86 boards use

CONFIG_Q35=y
CONFIG_RIG_AMD=y
CONFIG_RIG_INTEL=y
CONFIG_RIG_XEON=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_SERIAL=y
