/** Carries out a decision: creates, annotates, stops and deletes a job's objects. */
package io.commjob.controller.apply;
