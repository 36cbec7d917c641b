BENCH_SOURCES := e2e/src/test/java/io/commjob/e2e/bench
BENCH_CFLAGS := -std=c17 -O2 -Wall -Wextra -Werror
BENCH_HEADERS := $(wildcard e2e/bench/*.h)
BENCH_PROGRAMS := build/bench/mpi-collectives build/bench/commjob-collectives build/bench/limits \
  build/bench/classes/io/commjob/e2e/bench/Compare.class
COMPARE := e2e/bench/isolate java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp 'build/bench/classes:dist/lib/cli/*' \
  io.commjob.e2e.bench.Compare

.PHONY: bench bench-quick bench-transfer
bench: dist $(BENCH_PROGRAMS) tools-python ## Compare with Open MPI, UCC and Gloo; BENCH=--help lists the options
	@$(COMPARE) $(BENCH)

bench-quick: dist $(BENCH_PROGRAMS) ## Compare allreduce with Open MPI and UCC in one round, within three minutes
	@$(COMPARE) --peers ordinary,ucx,ob1,ucc --rounds 1 $(BENCH)

bench-transfer: dist $(BENCH_PROGRAMS) ## Compare one-sided transfers with ucx_perftest
	@$(COMPARE) --parts transfer $(BENCH)

build/bench/mpi-%: e2e/bench/%.c e2e/bench/library-mpi.c $(BENCH_HEADERS) toolchain/peers.txt | tools-build tools-peers
	@mkdir -p $(@D)
	OMPI_CC=$(NATIVE_CC) "$$COMMJOB_TOOLS/peers/bin/mpicc" $(BENCH_CFLAGS) -o $@ $(filter %.c,$^)

build/bench/commjob-%: e2e/bench/%.c e2e/bench/library-commjob.c $(BENCH_HEADERS) | dist
	@mkdir -p $(@D)
	$(NATIVE_CC) $(BENCH_CFLAGS) -Idist/inject/include -o $@ $(filter %.c,$^) \
	  -Ldist/inject/lib -lcommjob -Wl,-rpath,'$$ORIGIN/../../dist/inject/lib'

build/bench/limits: e2e/bench/limits.c e2e/bench/method.h | tools-build
	@mkdir -p $(@D)
	$(NATIVE_CC) $(BENCH_CFLAGS) -pthread -o $@ $<

# Maven lints these sources with the rest of e2e/; javac alone is quicker between two runs.
build/bench/classes/io/commjob/e2e/bench/Compare.class: $(filter-out %Test.java,$(wildcard $(BENCH_SOURCES)/*.java)) | dist
	@javac -proc:none -d build/bench/classes -cp 'dist/lib/cli/*' $^

# library-mpi.c needs mpi.h.
lint-c: tools-peers
lint-c: export C_INCLUDE_PATH = $(shell echo "$$COMMJOB_TOOLS/peers/include")
