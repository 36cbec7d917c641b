/**
 * The protocol between a rank and its sidecar: every file name, offset and code. It is internal to CommJob, but clients
 * are built into users' programs, so a sidecar must serve earlier versions too (see the handshake).
 *
 * <p>Numbers are little-endian and texts UTF-8. A client attaches with a {@link io.commjob.channel.Handshake}, maps its
 * session file ({@link io.commjob.channel.SessionLayout}), writes {@link io.commjob.channel.Submission} records to one
 * ring and reads {@link io.commjob.channel.Reply} records from the other. The sidecar checks every call, so a client
 * only moves bytes and waits.
 */
package io.commjob.channel;
