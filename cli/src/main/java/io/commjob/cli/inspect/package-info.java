/** {@code commjob status} and {@code commjob trace}: show a running job's calls. */
package io.commjob.cli.inspect;
