/** Asks the monitor threads in the pod's ranks where they stand, and hears what they have noticed. */
@NullMarked
package io.commjob.sidecar.monitor;

import org.jspecify.annotations.NullMarked;
