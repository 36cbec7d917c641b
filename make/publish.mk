RELEASE := build/release/commjob-$(VERSION)

# Where the release's files will be served. Only the krew manifest holds it.
RELEASE_URL := https://example.com/commjob/releases/$(VERSION)

.PHONY: release push test-release
release: dist images debian-release ## Make all that a user installs, in build/release/
	packaging/release/make "$(RELEASE)" "$(VERSION)" "$(RELEASE_URL)"

push: release ## Make the release, and push its images and chart; REGISTRY=registry.example.com/team says where
	"$(RELEASE)/push" "$(REGISTRY)"

PREVIOUS := $(lastword $(shell e2e/releases/releases available))

$(LAYERS)/previous-operator.tar: e2e/releases/operator-layer e2e/releases/list.txt | tools-build
	@mkdir -p $(@D)
	e2e/releases/operator-layer $(PREVIOUS) $@

$(IMAGES)/previous-operator.tar: ENTRYPOINT := "java", "-jar", "/opt/commjob/operator/quarkus-run.jar"
$(IMAGES)/previous-operator.tar: $(LAYERS)/base.tar $(LAYERS)/previous-operator.tar

test-release: release debian-registry tools-python-oldest $(IMAGES)/previous-operator.tar ## Install that release from a local registry, over the previous one
	@$(MAKE) e2e TEST=InstallSuite
