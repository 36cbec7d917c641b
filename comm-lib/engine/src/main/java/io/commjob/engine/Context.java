package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.collectives.algorithm.Placement;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One communicator at this pod. Other pods may speak of it before any rank here has made it: it is then unbound, knows
 * only its id, and keeps their frames.
 */
final class Context {
    final long id;
    final CollectiveQueue collectives;
    final CollectiveWatch collectiveWatch;
    final MessageWatch messageWatch;
    final Regions regions;
    final Holds holds;

    /** The runs that move its data. */
    final Chain<Run> runs = new Chain<>();

    String name = "";
    List<Member> members = List.of();

    /** This pod's number in the placement. */
    int pod;

    /** Once set, every call fails with it. */
    @Nullable
    Failure failure;

    boolean retired;

    private final Parts parts;
    private final Chain<Frame> early = new Chain<>();
    private @Nullable Placement placement;
    private int[] jobRanks = new int[0];

    Context(Parts parts, long id) {
        this.parts = parts;
        this.id = id;
        collectives = new CollectiveQueue(parts, this);
        collectiveWatch = new CollectiveWatch(parts, this);
        messageWatch = new MessageWatch(parts, this);
        regions = new Regions(parts, this);
        holds = new Holds(parts, this);
    }

    void bind(Identity identity) {
        name = identity.name;
        jobRanks = identity.jobRanks;
        Placement where =
                new Placement(Arrays.stream(jobRanks).map(parts.job::podOf).toArray());
        placement = where;
        pod = where.podOfJobPod(parts.job.self);
        members = IntStream.range(0, where.members(pod))
                .map(member -> where.rank(pod, member))
                .mapToObj(rank -> new Member(this, parts.local(jobRanks[rank]), rank))
                .toList();
        if (failure != null) {
            spread(failure);
        }
        replayEarly();
    }

    boolean isBound() {
        return placement != null;
    }

    Placement placement() {
        return Objects.requireNonNull(placement);
    }

    int size() {
        return jobRanks.length;
    }

    int jobRank(int rank) {
        return jobRanks[rank];
    }

    int jobPodOf(int rank) {
        return parts.job.podOf(jobRanks[rank]);
    }

    /** The job's ranks that a pod of the placement holds. */
    List<Integer> jobRanksOf(int placedPod) {
        return IntStream.range(0, placement().members(placedPod))
                .mapToObj(member -> jobRanks[placement().rank(placedPod, member)])
                .toList();
    }

    /** For a rank of this pod. */
    Member member(int rank) {
        return members.get(placement().memberOf(rank));
    }

    /** Why a job's rank of this pod will make no more calls here, or null. */
    @Nullable
    String gone(int jobRank) {
        LocalRank local = parts.local(jobRank);
        for (int i = 0; i < members.size(); i++) {
            if (members.get(i).local == local) {
                return members.get(i).gone();
            }
        }
        return local.exit;
    }

    int checkRank(int rank, String role) throws Refusal {
        if (rank < 0 || rank >= size()) {
            throw Refusal.invalid(
                    "The " + role + " " + rank + " is out of range: " + name + " has ranks 0 to " + (size() - 1) + ".");
        }
        return rank;
    }

    void onFrame(Frame frame) {
        if (failure != null) {
            turnAway(frame, failure);
            return;
        }
        switch (frame.type) {
            case ABORT -> collectives.failFrom(frame.sequence, frame.failure());
            case PROBE -> collectiveWatch.onProbe(frame);
            case WATCH, GONE -> messageWatch.onFrame(frame);
            case HOLD, ACCESS, RELEASE -> regions.onFrame(frame);
            case HELD, RECALL -> holds.onFrame(frame);
            case DATA, ASK, GRANT, RECEIPT -> {
                if (frame.sequence < 0) {
                    parts.transfers.onFrame(frame);
                } else {
                    collectives.onFrame(frame);
                }
            }
            default -> {
                if (isBound()) {
                    parts.pointToPoint.onFrame(this, frame);
                } else {
                    early.add(parts.links.keep(frame));
                }
            }
        }
    }

    /** Fails every call, here and at the other pods. */
    void fail(Failure cause) {
        if (failure != null) {
            return;
        }
        failure = cause;
        for (Run run = runs.poll(); run != null; run = runs.poll()) {
            run.fail(cause);
        }
        collectives.failAll(cause);
        collectiveWatch.tellProber(cause);
        regions.failAll(cause);
        holds.failAll(cause);
        for (Member member : members) {
            parts.pointToPoint.failAll(member, cause);
        }
        replayEarly();
        if (isBound()) {
            spread(cause);
        }
    }

    /** {@code how} completes "rank 3 ...". A member may leave freely once none of its calls involves another rank. */
    void leave(Member member, String how) {
        member.left = how;
        parts.pointToPoint.onLeave(member);
        regions.onLeave(member);
        Call unfinished = holds.onLeave(member);
        if (unfinished == null) {
            unfinished = member.collectives.isEmpty() ? member.offers.first() : member.collectives.first();
        }
        for (Run run = runs.first(); run != null; run = run.next) {
            unfinished = run.callOf(member) != null ? run.callOf(member) : unfinished;
        }
        if (unfinished != null) {
            fail(lost(member.local.rank, how + " during its " + unfinished.describe()));
        }
        parts.contexts.retireIfDone(this);
    }

    Failure lost(int jobRank, String how) {
        return new Failure(Errors.PEER_GONE, "R" + parts.job.describe(jobRank).substring(1) + " " + how + ".", jobRank);
    }

    /** Looks at what waits, and returns whether anything does. */
    boolean tick() {
        boolean waits = failure == null && collectiveWatch.tick();
        waits |= failure == null && messageWatch.tick();
        waits |= regions.tick();
        waits |= holds.tick();
        return waits;
    }

    /** Whether nothing here will ever make a call on it. */
    boolean isDone() {
        for (int i = 0; i < members.size(); i++) {
            Member member = members.get(i);
            if (member.joined ? member.left == null : failure == null && member.local.exit == null) {
                return false;
            }
        }
        return regions.isEmpty() && (isBound() || failure != null);
    }

    /** Lets go of the frames that it still keeps. */
    void forget() {
        collectives.dropEarly();
    }

    void tell(int jobPod, Failure cause) {
        if (jobPod != parts.job.self && parts.aborted == null) {
            parts.links.send(jobPod, parts.links.compose(Frame.Type.ABORT, id, collectives.firstLost()), cause);
        }
    }

    /** Answers a frame whose sender waits for something that will not come. */
    void turnAway(Frame frame, Failure cause) {
        switch (frame.type) {
            case GRANT -> {
                tell(frame.pod, cause);
                parts.links.decline(frame);
            }
            case ASK, PROBE, OFFER, ACCEPT, WATCH, HOLD, ACCESS, RECALL -> tell(frame.pod, cause);
            default -> {}
        }
    }

    /** Each pod tells those at doubling distances, so all hear of it within log(pods) steps. */
    private void spread(Failure cause) {
        int pods = placement().pods();
        for (int distance = 1; distance < pods; distance *= 2) {
            tell(placement().jobPod((pod + distance) % pods), cause);
        }
    }

    private void replayEarly() {
        for (Frame frame = early.poll(); frame != null; frame = early.poll()) {
            onFrame(frame);
            parts.links.release(frame);
        }
    }
}
