package io.commjob.engine;

import io.commjob.channel.Errors;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;

/** The communicators that this pod knows. The last few that are over stay, to tell latecomers what became of them. */
final class Contexts {
    private static final int LIVE_LIMIT = 8192;
    private static final int RETIRED_LIMIT = 256;
    private static final int RETIRED_RANKS_LIMIT = 1 << 19;

    private final Parts parts;
    private final Long2ObjectHashMap<Context> byId = new Long2ObjectHashMap<>();
    private final ArrayDeque<Context> retired = new ArrayDeque<>();
    private final List<Context> ticking = new ArrayList<>();
    private int retiredRanks;

    Contexts(Parts parts) {
        this.parts = parts;
    }

    void onFrame(Frame frame) {
        find(frame.context).onFrame(frame);
    }

    void checkRoom() throws Refusal {
        if (byId.size() - retired.size() >= LIVE_LIMIT) {
            tick();
        }
        if (byId.size() - retired.size() >= LIVE_LIMIT) {
            throw new Refusal(
                    Errors.LIMIT, "This pod has " + LIVE_LIMIT + " communicators that are in use, which is the limit.");
        }
    }

    Member join(Identity identity, LocalRank rank) throws Refusal {
        Context context = find(identity.id);
        if (context.retired) {
            retired.remove(context);
            retiredRanks -= context.size();
            context.retired = false;
        }
        if (!context.isBound()) {
            context.bind(identity);
        }
        for (Member member : context.members) {
            if (member.local == rank && !member.joined) {
                member.joined = true;
                return member;
            }
        }
        throw Refusal.invalid("Rank " + rank.rank + " has made the communicator " + identity.name + " before.");
    }

    void retireIfDone(Context context) {
        if (context.retired || !context.isDone()) {
            return;
        }
        context.retired = true;
        retired.add(context);
        retiredRanks += context.size();
        while (retired.size() > RETIRED_LIMIT || retiredRanks > RETIRED_RANKS_LIMIT) {
            Context oldest = retired.removeFirst();
            retiredRanks -= oldest.size();
            oldest.tick();
            oldest.forget();
            byId.remove(oldest.id);
        }
    }

    /** Returns whether anything waits, and so needs the next tick on time. */
    boolean tick() {
        // Copied first, since retiring one may drop another from the map.
        for (Context context : byId.values()) {
            ticking.add(context);
        }
        boolean waits = false;
        for (int i = 0; i < ticking.size(); i++) {
            waits |= ticking.get(i).tick();
            retireIfDone(ticking.get(i));
        }
        ticking.clear();
        return waits;
    }

    void failAll(Failure cause) {
        all().forEach(context -> context.fail(cause));
    }

    List<Context> all() {
        return List.copyOf(byId.values());
    }

    private Context find(long id) {
        Context context = byId.get(id);
        if (context == null) {
            context = new Context(parts, id);
            context.failure = parts.aborted;
            byId.put(id, context);
        }
        return context;
    }
}
