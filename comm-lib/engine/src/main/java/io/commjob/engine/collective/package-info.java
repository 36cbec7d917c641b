/** Collective calls: checks them, matches them across ranks, and explains those that do not end. */
package io.commjob.engine.collective;
