package io.commjob.channel;

/** The codes of collectives, element types and operators. New codes are appended; existing ones never change. */
public final class Codes {
    public static final int KIND_BARRIER = 0;
    public static final int KIND_BROADCAST = 1;
    public static final int KIND_REDUCE = 2;
    public static final int KIND_ALLREDUCE = 3;
    public static final int KIND_GATHER = 4;
    public static final int KIND_GATHERV = 5;
    public static final int KIND_SCATTER = 6;
    public static final int KIND_SCATTERV = 7;
    public static final int KIND_ALLGATHER = 8;
    public static final int KIND_ALLGATHERV = 9;
    public static final int KIND_REDUCESCATTER = 10;
    public static final int KIND_REDUCESCATTERV = 11;
    public static final int KIND_ALLTOALL = 12;
    public static final int KIND_ALLTOALLV = 13;
    public static final int KIND_SCAN = 14;
    public static final int KIND_EXSCAN = 15;

    public static final int ELEMENT_INT8 = 0;
    public static final int ELEMENT_UINT8 = 1;
    public static final int ELEMENT_INT16 = 2;
    public static final int ELEMENT_INT32 = 3;
    public static final int ELEMENT_INT64 = 4;
    public static final int ELEMENT_BOOL = 5;
    public static final int ELEMENT_FLOAT16 = 6;
    public static final int ELEMENT_BFLOAT16 = 7;
    public static final int ELEMENT_FLOAT32 = 8;
    public static final int ELEMENT_FLOAT64 = 9;

    public static final int OPERATOR_SUM = 0;
    public static final int OPERATOR_PRODUCT = 1;
    public static final int OPERATOR_MIN = 2;
    public static final int OPERATOR_MAX = 3;
    public static final int OPERATOR_AVG = 4;
    public static final int OPERATOR_AND = 5;
    public static final int OPERATOR_OR = 6;
    public static final int OPERATOR_XOR = 7;

    private Codes() {}
}
