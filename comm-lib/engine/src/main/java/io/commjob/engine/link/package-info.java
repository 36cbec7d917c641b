/** Ordered frames between two sidecars, with credit-based flow control. */
package io.commjob.engine.link;
