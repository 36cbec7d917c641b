package io.commjob.collectives.kernel;

/** The reduction kernels. Each is made on first use, so that a job loads only those of its own types. */
public final class Reducers {
    private static final int OPERATORS = Operator.values().length;

    // Kernels have only final fields, so a race here cannot publish a partly built one.
    private static final Reducer[] KERNELS = new Reducer[ElementType.values().length * OPERATORS];

    private Reducers() {}

    /**
     * The kernel for a type and an operator. For an average it sums, and the schedule divides afterwards.
     *
     * @throws IllegalArgumentException if the operator makes no sense for the type
     */
    @SuppressWarnings("EnumOrdinal") // The index never leaves this class.
    public static Reducer of(ElementType type, Operator operator) {
        int index = type.ordinal() * OPERATORS + operator.ordinal();
        Reducer kernel = KERNELS[index];
        if (kernel == null) {
            if (!operator.appliesTo(type)) {
                throw new IllegalArgumentException(operator.label() + " does not apply to " + type.label());
            }
            kernel = make(type, operator == Operator.AVG ? Operator.SUM : operator);
            KERNELS[index] = kernel;
        }
        return kernel;
    }

    private static Reducer make(ElementType type, Operator operator) {
        return switch (type) {
            case INT8, UINT8, INT16, INT32, INT64, BOOL -> new IntegerKernel(type, operator);
            case FLOAT16 -> new Float16Kernel(operator);
            case BFLOAT16 -> new Bfloat16Kernel(operator);
            case FLOAT32, FLOAT64 -> new FloatKernel(type.bytes(), operator);
        };
    }
}
