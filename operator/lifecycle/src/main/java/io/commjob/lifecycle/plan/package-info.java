/** Validates a CommJob's spec, fills in its defaults and numbers its pods and ranks. */
package io.commjob.lifecycle.plan;
