/** {@code commjob doctor}: says whether RDMA can be used. */
package io.commjob.cli.doctor;
