/** Writes to the API server, and limits the rate of writes and the depth of what is read. */
package io.commjob.controller.kube;
