/** Remote start for launch Once: the hostfile, and the streams between an agent and the server in another pod. */
package io.commjob.sidecar.remote;
