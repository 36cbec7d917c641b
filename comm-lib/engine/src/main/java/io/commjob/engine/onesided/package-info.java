/** One-sided calls: exposed regions, attachments to them, put and get. */
package io.commjob.engine.onesided;
