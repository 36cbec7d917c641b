/** Element types, reduction operators, and the vectorised loops that apply one to the other. */
package io.commjob.collectives.kernel;
