# The MPI libraries that the tests run programs with. e2e's class Mpi finds them.
.PHONY: mpi-tools
mpi-tools: tools-build tools-openmpi tools-mpich tools-fortran debian-mpi
E2E_NEEDS += mpi-tools

dist $(LAYERS)/sidecar.tar: dist/pmix/libpmix.so.2
dist/pmix/libpmix.so.2: packaging/pmix toolchain/pmix.txt | tools-build tools-pmix
	packaging/pmix "$(DIST)/pmix"

# mpirun starts its daemons through a shell, so these images have one.
MPI_IMAGES := $(IMAGES)/openmpi-example.tar $(IMAGES)/mpich-example.tar
test-images: $(MPI_IMAGES)
$(MPI_IMAGES): ENTRYPOINT := "heat"
$(MPI_IMAGES): $(IMAGES)/%-example.tar: $(LAYERS)/busybox.tar $(LAYERS)/%-example.tar

$(LAYERS)/openmpi-example.tar $(LAYERS)/mpich-example.tar: $(LAYERS)/%-example.tar: packaging/mpi-layer examples/mpi/heat.c \
    toolchain/%.txt | tools-images tools-build tools-%
	@mkdir -p $(@D)
	@packaging/mpi-layer $* $@
