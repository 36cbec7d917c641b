# The library that the launcher preloads in front of an MPI program. It holds its own copy of libcommjob.
MPI_LIBRARY := dist/inject/lib/libcommjob-mpi.so
MPI_LIBRARY_SOURCES := $(wildcard comm-lib/c/mpi/*.c)

E2E_NEEDS += debian-musl

dist $(LAYERS)/sidecar.tar: $(MPI_LIBRARY)

$(MPI_LIBRARY): $(wildcard comm-lib/c/mpi/*) $(C_SOURCES) $(C_HEADERS) make/mpi-library.mk | $(C_LIBRARY)
	@echo "Compiling $@"
	@$(NATIVE_CC) -dumpspecs >build/c/specs
	@$(NATIVE_CC) -specs=build/c/specs $(C_FLAGS) -O2 -ftree-vectorize -flto=auto -fPIC -fvisibility=hidden -shared \
	  -Wl,--version-script=comm-lib/c/mpi/exports.map,-z,defs,-z,nodelete,-z,now \
	  -o $@ $(MPI_LIBRARY_SOURCES) $(C_SOURCES) -ldl
	@chmod a+rx $@

.PHONY: mpi-programs bench-mpi bench-mpi-start
mpi-programs: export COMMJOB_WARM_UP := false
mpi-programs: dist mpi-tools debian-hpcc tools-intel-mpi tools-lammps ## Run HPC Challenge, the Intel MPI Benchmarks and LAMMPS, with and without the sidecar's collectives
	$(E2E_MAVEN) test -Dtest='ForeignProgramsSuite$(if $(TEST),#$(TEST))'

bench-mpi: dist $(BENCH_PROGRAMS) build/bench/mpich-collectives ## Compare an MPI program's collectives through the sidecar with its MPI's own
	@$(COMPARE) $(if $(filter --parts%,$(BENCH)),,--parts openmpi) $(BENCH)

bench-mpi-start: dist mpi-tools ## Time an MPI program's start against that under its own mpirun
	$(E2E_MAVEN) test -Dtest=MpiStartBenchmark

build/bench/mpich-%: e2e/bench/%.c e2e/bench/library-mpi.c $(BENCH_HEADERS) toolchain/mpich.txt | tools-build tools-mpich
	@mkdir -p $(@D)
	MPICH_CC=$(NATIVE_CC) "$$COMMJOB_TOOLS/mpich/bin/mpicc" $(BENCH_CFLAGS) -o $@ $(filter %.c,$^) \
	  -Wl,--allow-shlib-undefined,-rpath,"$$COMMJOB_TOOLS/mpich/lib"
