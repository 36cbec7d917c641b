/** Moves and reduces the data of matched calls, slice by slice. */
package io.commjob.engine.pipeline;
