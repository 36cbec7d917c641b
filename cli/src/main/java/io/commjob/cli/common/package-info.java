/** What the subcommands share: user errors, and finding and querying a job on this machine. */
package io.commjob.cli.common;
