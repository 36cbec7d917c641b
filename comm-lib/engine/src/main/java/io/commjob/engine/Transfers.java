package io.commjob.engine;

import org.agrona.collections.Long2ObjectHashMap;

/** The runs between two ranks, by the id that their frames carry. */
final class Transfers {
    private final Parts parts;
    private final Long2ObjectHashMap<Run> byId = new Long2ObjectHashMap<>();
    private long idsMade;

    Transfers(Parts parts) {
        this.parts = parts;
    }

    /** Unique in the job, and negative, so never a collective's number. */
    long newId() {
        return -(++idsMade * parts.job.pods() + parts.job.self);
    }

    void add(long id, Run run) {
        byId.put(id, run);
    }

    void remove(long id) {
        byId.remove(id);
    }

    void onFrame(Frame frame) {
        Run run = byId.get(frame.sequence);
        if (run != null) {
            run.onFrame(frame);
        } else if (frame.type == Frame.Type.GRANT) {
            parts.links.decline(frame);
        }
    }
}
