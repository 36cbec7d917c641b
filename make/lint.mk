# Spotless, Error Prone and NullAway run inside Maven (`make jars`), and the layout rules are a suite of `make e2e`.
source_files = $(shell find . \( -name .git -o -name target -o -path ./build -o -path ./dist \) -prune -o -type f $(1) -print)
SHELL_FILES = $(call source_files,-name '*.sh') $(shell grep -lE '^#!.*\b(ba)?sh$$' $(call source_files,! -name '*.*'))
C_FILES = $(call source_files,-name '*.[ch]')

.PHONY: lint lint-shell lint-c lint-helm format
lint: lint-shell lint-c lint-helm ## Check all code but Java

lint-shell: tools-lint
	@echo shellcheck
	@shellcheck --external-sources $(SHELL_FILES)

lint-c: tools-lint tools-build
	@echo clang-format and clang-tidy
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- -std=c11 -D_GNU_SOURCE= \
	  -DPROGRAM='"cli"' -Ibuild/c -Icomm-lib/c/src $(addprefix -idirafter,$(sort $(dir $(filter %.h,$(C_FILES))))) \
	  --sysroot="$$COMMJOB_TOOLS/build/x86_64-conda-linux-gnu/sysroot"

lint-helm: tools-build
	helm lint --strict helm/commjob

format: tools-lint tools-build ## Format the Java and C code
	mvn --quiet spotless:apply
	@clang-format -i $(C_FILES)
