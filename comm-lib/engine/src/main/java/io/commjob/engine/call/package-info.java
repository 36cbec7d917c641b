/** Communicators, and the life of a call from its submission to its reply, whatever its kind. */
package io.commjob.engine.call;
