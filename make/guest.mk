.PHONY: guest
guest: debian-guest ## Prepare the Soft-RoCE guest, for e2e/guest/guest
	@e2e/guest/prepare

# Another user's first run must not stop at a package that only root can install: the suite then says what it lacks.
E2E_NEEDS += $(shell [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && echo guest)
