package io.commjob.e2e.bench;

/** How the ranks are spread. Pods talk over TCP, and the ranks of a pod through memory. */
record Shape(int pods, int ranksPerPod) {
    static Shape parse(String text) {
        if (!text.matches("[1-9]\\d?x[1-9]\\d?")) {
            throw new IllegalArgumentException("a shape is PODSxRANKS, such as 2x2");
        }
        String[] numbers = text.split("x", -1);
        return new Shape(Integer.parseInt(numbers[0]), Integer.parseInt(numbers[1]));
    }

    int ranks() {
        return pods * ranksPerPod;
    }

    @Override
    public String toString() {
        return pods + (pods == 1 ? " pod × " : " pods × ") + ranksPerPod + (ranksPerPod == 1 ? " rank" : " ranks");
    }
}
