E2E_NEEDS += $(if $(CAN_CLUSTER),tools-prometheus debian-promtool)

.PHONY: bench-scale
bench-scale: tools-cluster debian-cluster test-images ## Measure the operator with 1,000 pods and 500 jobs on a real API server
	mvn --quiet -Dquick --projects e2e --also-make test-compile \
	  dependency:build-classpath -Dmdep.outputFile=target/test-classpath
	@e2e/cluster/cluster with 1 bash -ec 'e2e/cluster/install; java -Dcommjob.repository=. \
	  -cp "e2e/target/test-classes:$$(<e2e/target/test-classpath)" io.commjob.e2e.operator.scale.ScaleBenchmark'
