/** Speaks PMIx, to Open MPI, through the OpenPMIx library. */
package io.commjob.sidecar.pmix;
