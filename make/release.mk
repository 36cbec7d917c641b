# The earlier releases, which the suites of docs/compatibility.md test against. Those suites say when one is missing.
RELEASES := $(shell e2e/releases/releases available)
RELEASE_IMAGES := $(RELEASES:%=$(IMAGES)/release-%.tar)

E2E_NEEDS += releases tools-python-oldest $(if $(CAN_CLUSTER),$(RELEASE_IMAGES))

.PHONY: releases listings
releases: tools-build tools-libfabric tools-wheel ## Build the earlier releases from git history, into the tool cache
	@e2e/releases/releases build

$(RELEASES:%=$(LAYERS)/release-%.tar): $(LAYERS)/release-%.tar: releases
	@e2e/releases/releases layer $* $@

# One image is both the sidecar's and the app's, which halves the time to import it.
$(RELEASE_IMAGES): $(IMAGES)/release-%.tar: $(LAYERS)/base.tar $(LAYERS)/busybox.tar $(LAYERS)/release-%.tar packaging/image
	@mkdir -p $(@D)
	@packaging/image $@ docker.io/commjob/release:$* '["/opt/commjob/bin/commjob-sidecar"]' $(filter %.tar,$^)
	@echo "Built $@"

listings: ## Add new public surface to the listings in e2e/releases/unreleased; TEST=Class picks some
	@ADD_TO_LISTINGS=true $(MAKE) e2e TEST='$(or $(TEST),*SurfaceTest)'
