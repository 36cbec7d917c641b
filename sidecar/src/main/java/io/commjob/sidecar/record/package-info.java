/** Reads the records in which ranks note their calls of other libraries. */
package io.commjob.sidecar.record;
