/** The engine's end of the shared-memory channel: local ranks, their sessions, descriptors and replies. */
package io.commjob.engine.channel;
