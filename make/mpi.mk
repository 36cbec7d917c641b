# The MPI libraries that the tests run programs with. e2e's class Mpi finds them.
.PHONY: mpi-tools
mpi-tools: tools-build tools-openmpi tools-mpich tools-fortran debian-mpi
E2E_NEEDS += mpi-tools

dist $(LAYERS)/sidecar.tar: dist/pmix/libpmix.so.2
dist/pmix/libpmix.so.2: packaging/pmix toolchain/pmix.txt | tools-build tools-pmix
	packaging/pmix "$(DIST)/pmix"
