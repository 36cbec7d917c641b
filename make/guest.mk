.PHONY: guest
guest: debian-guest ## Prepare the Soft-RoCE guest, for e2e/guest/guest
	@e2e/guest/prepare

# Only root can install QEMU. For other users, the guest's suite says what is missing.
E2E_NEEDS += $(shell [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && echo guest)
