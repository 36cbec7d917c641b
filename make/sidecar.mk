# The long runs of the sidecar's suites. None needs a cluster.
SOAK_FAULTS := 200
SOAK_SEED := 1

.PHONY: soak bench-recovery bench-sidecar bench-rendezvous

soak: dist ## Inject SOAK_FAULTS random faults, chosen by SOAK_SEED, into running jobs
	$(E2E_MAVEN) test -Dtest=SoakTest -Dsoak.faults=$(SOAK_FAULTS) -Dsoak.seed=$(SOAK_SEED)

bench-recovery: dist ## Time the detection of faults, and a restart in place
	$(E2E_MAVEN) test -Dtest=RecoveryBenchmark

bench-sidecar: dist ## Measure a sidecar's memory, start-up, first calls, idle load and garbage collections
	$(E2E_MAVEN) test -Dtest=CostBenchmark

bench-rendezvous: tools-build ## Time the rendezvous of 1,024 simulated sidecars
	mvn -Dquick --projects sidecar --also-make test -Dtest=RendezvousBenchmark -Dsurefire.failIfNoSpecifiedTests=false
