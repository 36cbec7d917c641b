/** Runs a small job of its own on spare engines, so that the JVM has compiled the engine before the first real call. */
package io.commjob.engine.warmup;
