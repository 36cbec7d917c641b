package io.commjob.control.settings;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A pod's place in one attempt, in a job whose attempts may have different pods. It is a part of the pod's {@link Order}.
 *
 * @param index its number among the attempt's pods
 * @param masterPod the index of the pod that holds rank 0
 * @param helper whether the attempt can succeed while this pod's ranks still run
 * @param held whether its ranks must not start yet
 */
public record Place(
        int index,
        int pods,
        int firstRank,
        int worldSize,
        int indexInRole,
        int masterPod,
        boolean helper,
        boolean held) {
    private static final Pattern FIELD = Pattern.compile(" place=((?:\\d{1,9},){5}\\d{1,9})\\b");

    public PodShape applyTo(PodShape shape) {
        return new PodShape(shape.role(), index, pods, firstRank, shape.ranks(), worldSize);
    }

    String text() {
        return " place=" + index + "," + pods + "," + firstRank + "," + worldSize + "," + indexInRole + "," + masterPod
                + (helper ? " helper=true" : "") + (held ? " held=true" : "");
    }

    static Optional<Place> find(String order) {
        Matcher field = FIELD.matcher(order);
        if (!field.find()) {
            return Optional.empty();
        }
        int[] numbers = Pattern.compile(",")
                .splitAsStream(field.group(1))
                .mapToInt(Integer::parseInt)
                .toArray();
        return Optional.of(new Place(
                numbers[0],
                numbers[1],
                numbers[2],
                numbers[3],
                numbers[4],
                numbers[5],
                order.contains(" helper=true"),
                order.contains(" held=true")));
    }
}
