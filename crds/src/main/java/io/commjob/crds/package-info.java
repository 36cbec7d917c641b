/** The CommJob resource as Java types, from which the CRD is generated. */
package io.commjob.crds;
