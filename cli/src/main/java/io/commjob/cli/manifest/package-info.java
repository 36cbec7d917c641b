/** Reads manifests as kubectl would, and writes them. */
package io.commjob.cli.manifest;
