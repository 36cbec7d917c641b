/** What the operator or {@code commjob run} tells a pod: its settings and its order. */
package io.commjob.control.settings;
