/** The entry point of the {@code commjob} command. */
package io.commjob.cli;
