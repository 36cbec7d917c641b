package io.commjob.engine.base;

/** Numbers for what a call does: a collective's own code, or one of these. */
public final class Operation {
    public static final int SEND = Signature.KINDS.length;
    public static final int RECEIVE = SEND + 1;
    public static final int PROBE = SEND + 2;
    public static final int PUT = SEND + 3;
    public static final int GET = SEND + 4;
    public static final int FLUSH = SEND + 5;
    public static final int ATTACH = SEND + 6;
    public static final int REVOKE = SEND + 7;
    public static final int COUNT = SEND + 8;

    private static final String[] LABELS = {"send", "receive", "probe", "put", "get", "flush", "attach", "revoke"};

    private Operation() {}

    public static boolean isCollective(int operation) {
        return operation < SEND;
    }

    public static String label(int operation) {
        return isCollective(operation) ? Signature.KINDS[operation].label() : LABELS[operation - SEND];
    }

    /** Such as "allreduce #7 on world". Sequence 0 is shown as #1. */
    public static String describeCollective(int operation, long sequence, String communicator) {
        return label(operation) + " #" + (sequence + 1) + " on " + communicator;
    }

    /** Such as "receive from rank 3 with tag 5 on world"; a negative rank or tag means any. */
    public static String describeMessage(int operation, int jobRank, long tag, String communicator) {
        if (operation >= PUT) {
            String peer = jobRank < 0 ? "" : (operation == GET ? " from rank " : " to rank ") + jobRank;
            return label(operation) + peer + " on " + communicator;
        }
        return label(operation) + (operation == SEND ? " to " : " from ")
                + (jobRank < 0 ? "any rank" : "rank " + jobRank) + (tag < 0 ? " with any tag" : " with tag " + tag)
                + " on " + communicator;
    }
}
