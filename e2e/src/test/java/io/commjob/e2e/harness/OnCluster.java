package io.commjob.e2e.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a class whose tests run on the real cluster. They may ask for these parameters: the {@link Cluster} that all
 * classes share, and a new {@link Namespace}, which is described if the test fails and then deleted.
 *
 * <p>A class that disturbs nodes or the operator must be {@code @Isolated}, and undo what it did.
 */
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("cluster")
@ExtendWith(ClusterExtension.class)
public @interface OnCluster {}
