/** What a sidecar serves over HTTP: the status document and the report of the ranks. */
package io.commjob.control.status;
