/** What all other packages share: the stored job, the operator's settings, and names and ports. */
package io.commjob.controller.model;
