# libcommjob, with its header and pkg-config file. dist/inject is their prefix.
C_LIBRARY := dist/inject/lib/libcommjob.so.0
C_SOURCES := $(wildcard comm-lib/c/src/*/*.c)
C_HEADERS := comm-lib/c/include/commjob.h $(wildcard comm-lib/c/src/*/*.h) build/c/channel.h
# glibc's string inlines call functions that musl lacks.
C_FLAGS := -std=c11 -D_GNU_SOURCE -D__NO_STRING_INLINES -Wall -Wextra -Wshadow -Werror -pthread \
  -Icomm-lib/c/include -Icomm-lib/c/src -Ibuild/c
CHANNEL_SOURCES := $(wildcard comm-lib/channel/src/main/java/io/commjob/channel/[A-Z]*.java)

INJECTED += $(C_LIBRARY) dist/inject/include/commjob.h dist/inject/lib/pkgconfig/commjob.pc
lint-c: build/c/channel.h

build/c/channel.h: comm-lib/c/ChannelHeader.java $(CHANNEL_SOURCES) | tools-build
	@rm -rf build/c/classes
	@javac -Xlint:all -Werror -d build/c/classes $^
	@java -cp build/c/classes ChannelHeader >$@

# The library is never unloaded (nodelete), since its thread and its fork handlers may outlive the caller's dlclose().
# GCC's own specs replace conda's, which would write the toolchain's path into it.
$(C_LIBRARY): $(C_SOURCES) $(C_HEADERS) make/c.mk | tools-build
	@mkdir -p $(@D)
	@echo "Compiling $@"
	@$(NATIVE_CC) -dumpspecs >build/c/specs
	@$(NATIVE_CC) -specs=build/c/specs $(C_FLAGS) -O2 -ftree-vectorize -flto -fPIC -fvisibility=hidden -shared \
	  -Wl,-soname,$(@F),-z,defs,-z,nodelete,-z,now \
	  -o $@ $(C_SOURCES)
	@ln -sf $(@F) $(@D)/libcommjob.so
	@chmod -R a+rX dist/inject

dist/inject/include/commjob.h: comm-lib/c/include/commjob.h
	@install -D -m 644 $< $@

dist/inject/lib/pkgconfig/commjob.pc: comm-lib/c/commjob.pc.in pom.xml
	@sed 's/@VERSION@/$(VERSION)/' $< | install -D -m 644 /dev/stdin $@
