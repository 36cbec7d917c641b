/** Native memory: the ranks' arenas with their leases, and the engine's private pool. */
package io.commjob.engine.memory;
