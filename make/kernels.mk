KERNELS := comm-lib/collectives/target

.PHONY: bench-kernels
bench-kernels: tools-build ## Time the reduction kernels against plain loops; JMH='-p inputs=2' passes options
	mvn --quiet -Dquick --projects comm-lib/collectives --also-make test-compile \
	  dependency:build-classpath -Dmdep.outputFile=target/test-classpath
	java --enable-native-access=ALL-UNNAMED --add-modules=jdk.incubator.vector -XX:+UseSerialGC \
	  --sun-misc-unsafe-memory-access=allow -cp "$(KERNELS)/classes:$(KERNELS)/test-classes:$$(cat $(KERNELS)/test-classpath)" \
	  org.openjdk.jmh.Main -foe true $(JMH)
