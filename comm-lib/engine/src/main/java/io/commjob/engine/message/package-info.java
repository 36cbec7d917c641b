/** Point-to-point calls: send, receive and probe. */
package io.commjob.engine.message;
