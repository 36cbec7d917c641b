# The remote-start agent of launch Once. Like the launcher it is static, so that it runs in any image.
REMOTE_AGENT := dist/inject/bin/commjob-rsh
HOST_ALIAS := dist/inject/lib/libcommjob-host-alias.so
INJECTED += $(REMOTE_AGENT) $(HOST_ALIAS)

$(REMOTE_AGENT): $(wildcard comm-lib/c/remote/*.[ch] comm-lib/c/launcher/support.[ch]) comm-lib/c/launcher/once.h \
    make/agent.mk | tools-build
	@mkdir -p $(@D)
	@echo "Compiling $@"
	@$(NATIVE_CC) -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -Wshadow -Werror -static -s -Icomm-lib/c/launcher \
	  -o $@ $(filter %.c,$^)
	@chmod a+rx $@

$(HOST_ALIAS): comm-lib/c/remote/preload/host_alias.c make/agent.mk | tools-build
	@mkdir -p $(@D)
	@$(NATIVE_CC) -dumpspecs >$@.specs
	@$(NATIVE_CC) -specs=$@.specs -std=c11 -D_GNU_SOURCE -D__NO_STRING_INLINES -O2 -Wall -Wextra -Wshadow -Werror \
	  -fPIC -fno-stack-protector -shared -nostdlib -s -o $@ $<
	@rm $@.specs
	@chmod a+rx $@
