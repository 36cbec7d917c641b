/** Reads a CommJob from a file as kubectl would. */
package io.commjob.cli.manifest;
