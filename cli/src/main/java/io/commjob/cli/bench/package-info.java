/** {@code commjob bench}: times collectives and one-sided transfers, and checks their results. */
package io.commjob.cli.bench;
