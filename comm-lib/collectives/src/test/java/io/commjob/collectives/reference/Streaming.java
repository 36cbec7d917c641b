package io.commjob.collectives.reference;

import io.commjob.channel.Limits;
import io.commjob.channel.SessionLayout;
import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Session;
import java.time.Duration;

/** Small ordinary buffers are copied whole to the session's bounce area, so small trials alone would never stream. */
public final class Streaming {
    private Streaming() {}

    /** Fills the bounce area with receives that never match, until the session closes. */
    public static void forceFor(Session session) {
        Communicator self = session.communicator(session.processSet("mpi://SELF"), "bounce");
        self.setTimeout(Duration.ofDays(1));
        for (int taken = 0; taken < SessionLayout.BOUNCE_BYTES; taken += Limits.MAX_BOUNCE_BYTES) {
            self.receiveAsync(Buffer.wrap(new byte[Limits.MAX_BOUNCE_BYTES]), 0, 0);
        }
    }
}
