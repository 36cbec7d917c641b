/** {@code commjob run}: runs a job as processes on this machine. */
package io.commjob.cli.run;
