/** Reads a job's pods and their Events into the lifecycle's types. */
package io.commjob.controller.observe;
