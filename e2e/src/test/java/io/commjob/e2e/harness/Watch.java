package io.commjob.e2e.harness;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;

/** Follows one object through a single kubectl. A new one for each look would take much of a core. */
final class Watch implements AutoCloseable {
    private final Command kubectl;
    private Running running;

    Watch(Namespace namespace, String object) {
        String[] kindAndName = object.split("/", 2);
        kubectl = namespace
                .kubectl("get", kindAndName[0], "--field-selector=metadata.name=" + kindAndName[1])
                .with("--watch", "--output-watch-events", "--output=json");
        running = kubectl.start();
    }

    /** Empty while the object does not exist, or has not been heard of. */
    Optional<JsonNode> latest() {
        if (!running.handle().isAlive()) {
            // The API server may end a watch at any time.
            running.finish().succeeded();
            running.close();
            running = kubectl.start();
        }
        String events = running.out();
        return events.substring(0, events.lastIndexOf('\n') + 1)
                .lines()
                .reduce((_, later) -> later)
                .map(Documents::json)
                .filter(event -> event.path("type").asText().matches("ADDED|MODIFIED"))
                .map(event -> event.path("object"));
    }

    @Override
    public void close() {
        running.close();
    }
}
