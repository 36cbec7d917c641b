/** The tests that every transport must pass. */
package io.commjob.conformance;
