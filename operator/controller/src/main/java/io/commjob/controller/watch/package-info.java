/** Polls the sidecars for the status of each running attempt. */
package io.commjob.controller.watch;
