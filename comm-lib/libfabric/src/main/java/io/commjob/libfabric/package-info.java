/** The transport on libfabric. */
package io.commjob.libfabric;
