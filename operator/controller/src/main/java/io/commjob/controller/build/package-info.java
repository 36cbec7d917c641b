/** Builds a job's pods and other objects as JSON, with no side effects. */
package io.commjob.controller.build;
