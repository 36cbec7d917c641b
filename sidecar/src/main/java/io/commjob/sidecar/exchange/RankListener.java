package io.commjob.sidecar.exchange;

import java.util.concurrent.CompletableFuture;

/** What a protocol learns of a local rank. Any thread may call it. */
public interface RankListener {
    /** A process has begun to speak for the rank. */
    Connection connected(int rank);

    /** The rank cannot be served, and trying again would not help. The problem follows its name in a sentence. */
    void failed(int rank, String problem);

    /** Whether a rank of this pod has aborted, or ended without MPI_Finalize. */
    boolean anyLeft();

    /** One process's use of MPI, from MPI_Init on. */
    interface Connection {
        void finalized();

        /** The process may exit once the result has completed. */
        CompletableFuture<Void> aborted(int code);

        void closed();
    }
}
