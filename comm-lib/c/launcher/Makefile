# The launcher is static, so that it runs in any image: musl, distroless or empty.
ifeq ($(origin CC),default)
CC := x86_64-conda-linux-gnu-gcc
endif
OUT ?= target

$(OUT)/commjob-launch: $(wildcard *.c *.h) Makefile
	@mkdir -p "$(OUT)"
	$(CC) -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -Wshadow -Werror -static -s -o "$@" $(wildcard *.c)
