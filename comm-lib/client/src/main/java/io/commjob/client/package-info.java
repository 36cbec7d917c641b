/**
 * The Java API of CommJob. Start at {@link io.commjob.client.Session}. It needs no native code and no JVM flag.
 *
 * <p>Every failure of a call is a {@link io.commjob.client.CommJobException}.
 */
package io.commjob.client;
