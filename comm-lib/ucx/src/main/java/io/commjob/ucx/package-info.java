/** The transport on UCX. */
package io.commjob.ucx;
