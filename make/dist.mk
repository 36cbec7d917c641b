# dist/ is built without lint or tests, and only the parts whose sources have changed.
DIST := $(CURDIR)/dist
NATIVE_CC := x86_64-conda-linux-gnu-gcc
MAVEN_PACKAGE := mvn --quiet -Dquick -DskipTests --also-make package
RUNTIME_CLASSPATH := dependency:build-classpath -DincludeScope=runtime -Dmdep.outputFile=target/runtime-classpath

# Folders are listed too, so that deleting a file counts as a change.
sources_of = pom.xml $(shell find $(1) -name target -prune -o \( -name pom.xml -o -path '*/src/main/*' \) -print)

# This file stands for the jars. It is in Maven's target/, so that `mvn clean` counts as a change too.
JARS := cli/target/runtime-classpath

# What the sidecar copies into each pod, beside the Java client. Files included before images.mk may add to it.
INJECTED += dist/inject/bin/commjob-launch

.PHONY: dist
dist: build/stamps/trained $(INJECTED) ## Build dist/, which runs from any folder with nothing else installed

build/stamps:
	@mkdir -p $@

dist/runtime/lib/server/classes.jsa: packaging/runtime packaging/LinkModules.java toolchain/build.txt | tools-build
	packaging/runtime "$(DIST)/runtime"

dist/ucx/libucp.so.0: packaging/ucx toolchain/build.txt | tools-build
	packaging/ucx "$(DIST)/ucx"

$(JARS): $(call sources_of,crds comm-lib sidecar operator/lifecycle cli examples/java) | tools-build
	$(MAVEN_PACKAGE) --projects cli,sidecar,examples/java $(RUNTIME_CLASSPATH)
	@touch $@

build/stamps/assembled: $(JARS) dist/runtime/lib/server/classes.jsa dist/ucx/libucp.so.0 \
    packaging/assemble packaging/start.c $(wildcard packaging/*.options) | build/stamps
	packaging/assemble "$(DIST)"
	@touch $@

# AOT=no leaves the caches out, which saves time while you edit.
build/stamps/trained: build/stamps/assembled packaging/train packaging/recorder packaging/training.yaml packaging/training-rank.c \
    dist/pmix/libpmix.so.2 | dist/inject/bin/commjob-launch
ifneq ($(AOT),no)
	packaging/train "$(DIST)"
	@touch $@
endif

dist/inject/bin/commjob-launch: $(wildcard comm-lib/c/launcher/Makefile comm-lib/c/launcher/*.[ch]) | tools-build
	@mkdir -p $(@D)
	$(MAKE) --silent --directory comm-lib/c/launcher CC=$(NATIVE_CC) OUT="$(DIST)/inject/bin"
	@chmod -R a+rX dist/inject
