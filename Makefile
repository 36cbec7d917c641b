# `make help` lists the targets. Each installs the tools that it needs.
SHELL := scripts/shell
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.NOTPARALLEL:
.DEFAULT_GOAL := help

.PHONY: help clean
help:
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 24

clean: ## Delete all that was built; the toolchain stays
	rm -rf build dist
	find . -name target -type d -prune -exec rm -rf {} +

# tools-NAME installs toolchain/NAME.txt, and debian-NAME installs toolchain/debian/NAME.txt.
tools-%:
	@scripts/system-packages base
	@scripts/toolchain $*
debian-%:
	@scripts/system-packages $*

include $(sort $(wildcard make/*.mk))
