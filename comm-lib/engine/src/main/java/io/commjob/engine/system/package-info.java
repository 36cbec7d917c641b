/** What the engine and the transports need from the operating system that the JDK does not offer. */
package io.commjob.engine.system;
