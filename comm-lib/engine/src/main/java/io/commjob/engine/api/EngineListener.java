package io.commjob.engine.api;

/** What an engine tells its sidecar. Calls come from the engine's threads, so they must not block. */
public interface EngineListener {
    /** A process that had a session open went away without closing it. Only calls that need the rank fail for it. */
    void sessionLost(int rank);

    /** The data connection to a pod broke. Calls stay pending until the sidecar aborts the engine with the cause. */
    void linkFailed(int pod, String reason);

    /**
     * A call failed through a mismatch, a time-out or a rank that is gone. The rank hears of it only after this.
     *
     * @param culprit the rank that the call waited for in vain, or -1
     * @param timedOut whether the call timed out; if not, the culprit has left the communicator or has exited
     */
    void callFailed(int rank, int culprit, boolean timedOut, String reason);

    /** The engine has hit a bug of its own, and has stopped. */
    void crashed(Throwable cause);
}
