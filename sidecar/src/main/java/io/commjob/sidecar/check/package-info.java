/** Measures the links between pods before an attempt, and names the pod whose links are bad. */
@NullMarked
package io.commjob.sidecar.check;

import org.jspecify.annotations.NullMarked;
