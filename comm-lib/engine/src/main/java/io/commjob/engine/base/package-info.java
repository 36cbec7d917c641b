/** Small types that every layer uses: the job's shape, signatures, failures, the clock, pools and queues. */
package io.commjob.engine.base;
