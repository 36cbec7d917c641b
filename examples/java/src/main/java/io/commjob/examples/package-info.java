/** Example programs for the Java client. */
package io.commjob.examples;
