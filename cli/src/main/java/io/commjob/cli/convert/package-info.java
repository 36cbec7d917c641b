/** {@code commjob convert}: turns the jobs of other operators into CommJobs. */
package io.commjob.cli.convert;
