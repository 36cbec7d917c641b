import io.commjob.channel.CallLog;
import io.commjob.channel.MailboxLayout;
import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Codes;
import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.channel.Limits;
import io.commjob.channel.MonitorProtocol;
import io.commjob.channel.PollingBudget;
import io.commjob.channel.RankRecord;
import io.commjob.channel.Reply;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Locale;

/** Prints the channel's constants as a C header, so that they have one source: Slot.BYTES becomes SLOT_BYTES. */
final class ChannelHeader {
    private static final List<Class<?>> CLASSES = List.of(
            CallLog.class,
ChannelFiles.class,
            Codes.class,
            Errors.class,
            Handshake.class,
            Limits.class,
MailboxLayout.class,
            MonitorProtocol.class,
            PollingBudget.class,
            RankRecord.class,
            Reply.class,
            SessionLayout.class,
            Slot.class,
            Submission.class);

    public static void main(String[] arguments) throws IllegalAccessException {
        System.out.println("// Generated from io.commjob.channel, which explains each name.\n#pragma once");
        for (Class<?> owner : CLASSES) {
            String prefix = owner.getSimpleName().replaceAll("(?<=.)(?=[A-Z])", "_").toUpperCase(Locale.ROOT);
            for (Field field : owner.getFields()) {
                Object value = field.get(null);
                String text = value instanceof String ? "\"" + value + "\"" : "(" + value + ")";
                System.out.println("#define " + prefix + "_" + field.getName() + " " + text);
            }
        }
    }
}
