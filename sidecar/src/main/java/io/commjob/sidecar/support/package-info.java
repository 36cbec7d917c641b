/** The log, the control loop and the published status, which the other packages share. */
package io.commjob.sidecar.support;
