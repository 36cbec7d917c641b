# libfabric is installed beside UCX and shares its verbs libraries.
dist $(LAYERS)/sidecar.tar: dist/ucx/libfabric.so.1
unit: tools-libfabric
E2E_NEEDS += tools-libfabric-headers

dist/ucx/libfabric.so.1: dist/ucx/libucp.so.0 packaging/libfabric toolchain/libfabric.txt | tools-libfabric
	packaging/libfabric "$(DIST)/ucx"
