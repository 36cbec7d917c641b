# The cluster's tools are installed only where a cluster can run. Elsewhere its suites say why they were skipped.
CLUSTER_NEEDS := tools-cluster debian-cluster
CAN_CLUSTER := $(shell e2e/cluster/cluster supported 2>/dev/null && echo yes)

# What the suites of `make e2e` need beside dist/. Files included before this one may add to it.
E2E_NEEDS += $(if $(CAN_CLUSTER),$(CLUSTER_NEEDS) test-images)

E2E_MAVEN := mvn -Dquick -DskipTests -De2e.skip=false --projects e2e --also-make

# The parts of `make e2e` that `make test` runs side by side. The cluster's tests mostly wait, so more run at once.
SUITE_cluster := -Dgroups='cluster & !slow' -De2e.threads=4
SUITE_guest := -Dgroups='guest & !slow'
SUITE_local := -Dgroups='!cluster & !guest & !slow'

# The suites start hundreds of sidecars, and time none of them.
e2e e2e-prebuilt clients: export COMMJOB_WARM_UP := false

ALGORITHM_TESTS := io/commjob/collectives/**

.PHONY: test jars unit unit-modules unit-algorithms e2e e2e-needs e2e-prebuilt test-slow bench-recovery-cluster bench-spares bench-cpu-limit demo cluster
# Phases that may overlap need the header, so it is made first.
test: tools-build build/c/channel.h ## Run the linters and every suite, and print the time of each
	@MAKE="$(MAKE)" scripts/test

# From clean, because Error Prone sees only what is compiled. dist/ and the images use these jars as they are.
jars: tools-build ## Compile all Java code, with Spotless, Error Prone and NullAway
	mvn --quiet --threads 2 -DskipTests clean package $(RUNTIME_CLASSPATH)
	@touch --no-create $(JARS) $(OPERATOR_JAR)

unit: unit-modules unit-algorithms ## Check the Java code, and run the suites that need neither dist/ nor a cluster

unit-modules: jars
	mvn --threads 2 -Dquick -Dprebuilt --fail-at-end --projects '!e2e' -Dsurefire.excludes='$(ALGORITHM_TESTS),**/*$$*' test

# These only compute, so `make test` runs them beside a phase that leaves a core free.
unit-algorithms: jars
	mvn -Dquick -Dprebuilt --projects comm-lib/collectives --also-make -Dsurefire.includes='$(ALGORITHM_TESTS)/*Test.java' test

e2e-needs: dist $(E2E_NEEDS)

e2e: e2e-needs ## Run the suites of the whole product; TEST=Class#method picks some
	$(E2E_MAVEN) $(if $(TEST),-Dtest='$(TEST)') $(if $(TAGS),-Dgroups='$(TAGS)') test

# Builds nothing, so several can run at once.
e2e-prebuilt:
	$(E2E_MAVEN) -Dprebuilt -DtempDir=surefire-$(SUITE) $(SUITE_$(SUITE)) test

test-slow: tools-python ## Run the tests that take too long for `make test`
	@$(MAKE) e2e TAGS=slow

bench-recovery-cluster: ## Measure how fast a job on the cluster notices a fault and runs again
	@$(MAKE) e2e TEST=ClusterRecoveryBenchmark

bench-spares: ## Measure how soon a job on the cluster runs again after a pod's deletion, with a spare and without
	@$(MAKE) e2e TEST=SpareBenchmark

bench-cpu-limit: ## Measure how often a sidecar with half a core is throttled
	@$(MAKE) e2e TEST=CpuLimitBenchmark

demo: ## Run examples/allreduce.yaml on a throw-away cluster
	@MAKE="$(MAKE)" scripts/demo

cluster: $(CLUSTER_NEEDS) test-images ## Open a shell on a throw-away cluster with the chart installed
	@e2e/cluster/cluster with 3 bash -ec 'e2e/cluster/install $(IMAGES)/test-app.tar; bash'
