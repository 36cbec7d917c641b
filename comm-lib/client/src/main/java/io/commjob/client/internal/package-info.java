/** Internal, and not for applications: the client's end of the channel. It may change in any release. */
package io.commjob.client.internal;
