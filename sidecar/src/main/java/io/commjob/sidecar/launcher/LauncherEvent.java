package io.commjob.sidecar.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.control.support.Text;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the launcher tells the sidecar; sidecar.h in its source has the protocol. */
public sealed interface LauncherEvent permits ProcessExit, LauncherEvent.Unstartable, LauncherEvent.State {
    Pattern EXITED = Pattern.compile("exited (-1|\\d{1,3}) (code|signal) (\\d{1,3}) ((?:[0-9a-f]{2})*+)");
    Pattern UNSTARTABLE = Pattern.compile("unstartable ((?:[0-9a-f]{2})*+)");

    /** The app's command cannot be started. */
    record Unstartable(String reason) implements LauncherEvent {}

    /** The launcher has changed its state. */
    enum State implements LauncherEvent {
        READY,
        /** It has received SIGTERM and passed it on, and will exit after its ranks. */
        TERMINATING,
        /** The attempt's last process has exited. */
        IDLE,
        /** Its answer to a ping. */
        ALIVE,
        DISCONNECTED,
        /** It has not answered, or not connected, for too long. */
        FROZEN
    }

    static Optional<LauncherEvent> parse(String line) {
        Matcher exited = EXITED.matcher(line);
        if (exited.matches()) {
            int process = Integer.parseInt(exited.group(1));
            boolean killed = exited.group(2).equals("signal");
            int number = Integer.parseInt(exited.group(3));
            return Optional.of(new ProcessExit(process, killed, number, decode(exited.group(4))));
        }
        Matcher unstartable = UNSTARTABLE.matcher(line);
        if (unstartable.matches()) {
            return Optional.of(new Unstartable(decode(unstartable.group(1))));
        }
        return switch (line) {
            case "hello 1" -> Optional.of(State.READY);
            case "terminating" -> Optional.of(State.TERMINATING);
            case "idle" -> Optional.of(State.IDLE);
            case "pong" -> Optional.of(State.ALIVE);
            default -> Optional.empty();
        };
    }

    private static String decode(String hex) {
        return Text.printable(new String(HexFormat.of().parseHex(hex), UTF_8));
    }
}
