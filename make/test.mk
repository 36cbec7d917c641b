# The cluster's tools are installed only where a cluster can run. Elsewhere its suites say why they were skipped.
CLUSTER_NEEDS := tools-cluster debian-cluster
CAN_CLUSTER := $(shell e2e/cluster/cluster check 2>/dev/null && echo yes)

# What the suites of `make e2e` need beside dist/. Files included before this one may add to it.
E2E_NEEDS += $(if $(CAN_CLUSTER),$(CLUSTER_NEEDS) test-images)

# Makes two goals at once, and prints the second's output after the first's.
beside = mkdir -p build; $(MAKE) $(2) >build/$(2).log 2>&1 & other=$$!; status=0; \
  $(MAKE) $(1) || status=1; wait $$other || status=1; cat build/$(2).log; exit $$status

.PHONY: test test-slow unit e2e bench-recovery-cluster bench-cpu-limit demo cluster
test: tools-build ## Run the linters and every suite
	$(call beside,unit,lint)
	$(MAKE) e2e TAGS='!waits'
	@# These classes run one at a time and mostly wait for Kubernetes, so the clients' suites use the cores meanwhile.
	$(call beside,e2e TAGS='waits&!slow',clients)

# From clean, because Error Prone sees only what is compiled.
unit: tools-build ## Check the Java code, and run the suites that need neither dist/ nor a cluster
	mvn --threads 2 clean verify

e2e: dist $(E2E_NEEDS) ## Run the suites of the whole product; TEST=Class#method picks some
	mvn -Dquick -DskipTests -De2e.skip=false $(if $(TEST),-Dtest='$(TEST)') $(if $(TAGS),-Dgroups='$(TAGS)') \
	  --projects e2e --also-make test

test-slow: ## Run the tests that take too long for `make test`
	@$(MAKE) e2e TAGS=slow

bench-recovery-cluster: ## Measure how fast a job on the cluster notices a fault and runs again
	@$(MAKE) e2e TEST=ClusterRecoveryBenchmark

bench-cpu-limit: ## Measure how often a sidecar with half a core is throttled
	@$(MAKE) e2e TEST=CpuLimitBenchmark

demo: ## Run examples/allreduce.yaml on a throw-away cluster
	@MAKE="$(MAKE)" scripts/demo

cluster: $(CLUSTER_NEEDS) test-images ## Open a shell on a throw-away cluster with the chart installed
	@e2e/cluster/cluster with 3 bash -ec 'e2e/cluster/install $(IMAGES)/test-app.tar; bash'
