/** Helpers for JSON, files and message text. It knows nothing of jobs. */
package io.commjob.control.support;
