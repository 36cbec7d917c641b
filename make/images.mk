VERSION := $(shell sed -n 's|^  <version>\(.*\)</version>|\1|p' pom.xml)
IMAGES := build/images
LAYERS := build/layers
OPERATOR_JAR := operator/controller/target/quarkus-app/quarkus-run.jar

.PHONY: images test-images
images: $(IMAGES)/operator.tar $(IMAGES)/sidecar.tar $(IMAGES)/example.tar ## Build the images as tar files in build/images/
test-images: images $(IMAGES)/pause.tar $(IMAGES)/test-app.tar

$(OPERATOR_JAR): $(call sources_of,crds comm-lib/control operator) | tools-build
	$(MAVEN_PACKAGE) --projects operator/controller
	@touch --no-create $@

$(LAYERS)/base.tar: dist/runtime/lib/server/classes.jsa toolchain/images.txt | tools-images
$(LAYERS)/busybox.tar: | debian-test
$(LAYERS)/cli.tar $(LAYERS)/example.tar: build/stamps/assembled build/stamps/trained
$(LAYERS)/sidecar.tar: build/stamps/assembled build/stamps/trained $(INJECTED)
$(LAYERS)/operator.tar: $(OPERATOR_JAR)
$(LAYERS)/pause.tar: e2e/cluster/pause.c | tools-build
$(LAYERS)/%.tar: packaging/layer
	@mkdir -p $(@D)
	@packaging/layer $* $@

# The operator works in bursts, and the optimising compiler would spend more CPU and memory than it saves.
$(IMAGES)/operator.tar: ENTRYPOINT := "java", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:MaxRAMPercentage=60", \
  "-XX:TieredStopAtLevel=1", "-XX:+ExitOnOutOfMemoryError", \
  "--enable-native-access=ALL-UNNAMED", "-jar", "/opt/commjob/operator/quarkus-run.jar"
$(IMAGES)/operator.tar: $(LAYERS)/base.tar $(LAYERS)/operator.tar
$(IMAGES)/sidecar.tar: ENTRYPOINT := "/opt/commjob/bin/commjob-sidecar"
$(IMAGES)/sidecar.tar: $(LAYERS)/base.tar $(LAYERS)/cli.tar $(LAYERS)/sidecar.tar
$(IMAGES)/example.tar: ENTRYPOINT := "/opt/commjob/bin/commjob-example"
$(IMAGES)/example.tar: $(LAYERS)/base.tar $(LAYERS)/cli.tar $(LAYERS)/example.tar
$(IMAGES)/test-app.tar: ENTRYPOINT := "sh"
$(IMAGES)/test-app.tar: $(LAYERS)/base.tar $(LAYERS)/cli.tar $(LAYERS)/example.tar $(LAYERS)/busybox.tar
$(IMAGES)/pause.tar: ENTRYPOINT := "/pause"
$(IMAGES)/pause.tar: $(LAYERS)/pause.tar
$(IMAGES)/%.tar: packaging/image make/images.mk pom.xml
	@mkdir -p $(@D)
	@packaging/image $@ docker.io/commjob/$*:$(VERSION) '[$(ENTRYPOINT)]' $(filter %.tar,$^)
	@echo "Built $@"
