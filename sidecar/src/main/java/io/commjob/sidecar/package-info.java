/** The entry point of the sidecar, which connects the packages below it. */
package io.commjob.sidecar;
