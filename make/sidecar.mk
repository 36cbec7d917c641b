# The long runs of the sidecar's suites. None needs a cluster.
SOAK_FAULTS := 1000
SOAK_SEED := 1

.PHONY: soak bench-recovery bench-sidecar bench-engine bench-rendezvous

E2E_NEEDS += build/soak/rank

build/soak/rank: e2e/soak/rank.c | dist
	@mkdir -p $(@D)
	$(NATIVE_CC) -std=c17 -O2 -Wall -Wextra -Werror -Idist/inject/include -o $@ $< -Ldist/inject/lib -lcommjob

soak: export COMMJOB_WARM_UP := false
soak: dist build/soak/rank ## Inject SOAK_FAULTS random faults, chosen by SOAK_SEED, into jobs that start and run
	$(E2E_MAVEN) test -De2e.threads=8 -Dtest='*SoakTest' -Dsoak.faults=$(SOAK_FAULTS) -Dsoak.seed=$(SOAK_SEED)

bench-recovery: dist ## Time the detection of faults, and a restart in place
	$(E2E_MAVEN) test -Dtest=RecoveryBenchmark

bench-sidecar: dist build/bench/commjob-first-calls ## Measure a sidecar's memory, start-up, first calls, idle load and garbage collections
	$(E2E_MAVEN) test -Dtest=CostBenchmark

bench-engine: tools-build ## Measure the engine thread's CPU time for each MiB, with 8 ranks a pod and 2 to 64 pods
	mvn -Dquick --projects comm-lib/engine --also-make test -Dtest=EngineLoadBenchmark -Dsurefire.failIfNoSpecifiedTests=false

bench-rendezvous: tools-build ## Time the rendezvous of 1,024 simulated sidecars
	mvn -Dquick --projects sidecar --also-make test -Dtest=RendezvousBenchmark -Dsurefire.failIfNoSpecifiedTests=false
