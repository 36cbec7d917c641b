package io.commjob.engine;

/** What an engine tells its sidecar. Calls come from the engine's threads, so they must not block. */
public interface EngineListener {
    /** A process that had a session open went away without closing it. Calls that need the rank have failed. */
    void sessionLost(int rank);

    /** The data connection to a pod broke, and the engine has aborted. */
    void linkFailed(int pod, String reason);

    /** A call failed for a reason that the user should see in the log, such as a mismatch or a time-out. */
    void callFailed(String reason);

    /** The engine met a fault of its own and has aborted. */
    void crashed(Throwable cause);
}
