/** The sidecar's side of the app container: the injected files and the launcher's socket. */
package io.commjob.sidecar.launcher;
