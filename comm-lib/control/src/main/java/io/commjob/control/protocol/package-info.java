/** The control messages between the sidecars and their coordinator, and their encoding. */
package io.commjob.control.protocol;
