/** Decides a job's next status and actions from what is observed, with no clock, file or network. */
package io.commjob.lifecycle;
