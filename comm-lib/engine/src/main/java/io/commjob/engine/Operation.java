package io.commjob.engine;

/** Numbers for what a call does: a collective's own code, or one of these. */
final class Operation {
    static final int SEND = Signature.KINDS.length;
    static final int RECEIVE = SEND + 1;
    static final int PROBE = SEND + 2;
    static final int PUT = SEND + 3;
    static final int GET = SEND + 4;
    static final int FLUSH = SEND + 5;
    static final int ATTACH = SEND + 6;
    static final int REVOKE = SEND + 7;
    static final int COUNT = SEND + 8;

    private static final String[] LABELS = {"send", "receive", "probe", "put", "get", "flush", "attach", "revoke"};

    private Operation() {}

    static boolean isCollective(int operation) {
        return operation < SEND;
    }

    static String label(int operation) {
        return isCollective(operation) ? Signature.KINDS[operation].label() : LABELS[operation - SEND];
    }

    /** Such as "allreduce #7 on world". Sequences count from 0, and people from 1. */
    static String describeCollective(int operation, long sequence, String communicator) {
        return label(operation) + " #" + (sequence + 1) + " on " + communicator;
    }

    /** Such as "receive from rank 3 with tag 5 on world"; a negative rank or tag is any. */
    static String describeMessage(int operation, int jobRank, long tag, String communicator) {
        if (operation >= PUT) {
            String peer = jobRank < 0 ? "" : (operation == GET ? " from rank " : " to rank ") + jobRank;
            return label(operation) + peer + " on " + communicator;
        }
        return label(operation) + (operation == SEND ? " to " : " from ")
                + (jobRank < 0 ? "any rank" : "rank " + jobRank) + (tag < 0 ? " with any tag" : " with tag " + tag)
                + " on " + communicator;
    }
}
