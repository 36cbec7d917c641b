package io.commjob.engine.call;

import io.commjob.collectives.algorithm.Placement;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Job;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.channel.LocalRank;
import io.commjob.engine.channel.MailboxFile;
import io.commjob.engine.channel.MailboxFiles;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.link.Links;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One communicator at this pod: its group, and whether it has failed. Frames for it may arrive before any rank of this
 * pod has created it. Until then it is unbound, and knows only its id.
 */
public final class Communicator {
    public final long id;
    public final Job job;
    public final Links links;

    /** By rank in the group: how it has exited or left, as far as its pod has told this one. */
    public final Int2ObjectHashMap<String> departures = new Int2ObjectHashMap<>();

    public String name = "";

    /** The group's ranks that are in this pod. */
    public List<Member> members = List.of();

    /** This pod's number in the placement. */
    public int pod;

    /** The number of the collective that is running, or else of the next one. */
    public long collectiveSequence;

    /** The first collective that has failed at another pod. */
    public long firstFailedElsewhere = Long.MAX_VALUE;

    /** Once set, every call fails with it. */
    public @Nullable Failure failure;

    /** Where its ranks finish small collectives among themselves. */
    public @Nullable MailboxFile mailboxes;

    private final List<LocalRank> localRanks;
    private Consumer<Failure> failureListener = _ -> {};
    private @Nullable Placement placement;
    private int[] jobRanks = new int[0];
    private long mailboxCalls;
    private boolean mailboxesClosedForGood;

    public Communicator(long id, Job job, List<LocalRank> localRanks, Links links) {
        this.id = id;
        this.job = job;
        this.localRanks = localRanks;
        this.links = links;
        failure = job.abortCause;
    }

    /** The listener must fail every pending call of this communicator. */
    public void onFailure(Consumer<Failure> listener) {
        failureListener = listener;
    }

    public void bind(CommunicatorIdentity identity) {
        name = identity.name();
        jobRanks = identity.jobRanks();
        Placement where = new Placement(Arrays.stream(jobRanks).map(job::podOf).toArray());
        placement = where;
        pod = where.podOfJobPod(job.self);
        members = IntStream.range(0, where.members(pod))
                .map(member -> where.rank(pod, member))
                .mapToObj(rank -> new Member(this, localRanks.get(job.localIndex(jobRanks[rank])), rank))
                .toList();
        if (failure != null) {
            broadcastFailure(failure);
        }
    }

    public void createMailboxes(MailboxFiles files) {
        if (size() > 1 && placement().pods() == 1 && failure == null) {
            mailboxes = files.create(size());
        }
    }

    /** Tells the ranks whether a collective is pending here, in which case they need not wait for each other. */
    public void setMailboxesClosed(boolean closed) {
        if (mailboxes != null) {
            mailboxes.setClosed(closed || mailboxesClosedForGood);
        }
    }

    public void closeMailboxesForGood() {
        mailboxesClosedForGood = true;
        setMailboxesClosed(true);
    }

    public void deleteMailboxes() {
        if (mailboxes != null) {
            mailboxes.delete();
            mailboxes = null;
        }
    }

    /** Numbers the member's next collective after those that it has finished in the mailboxes. */
    public void countMailboxCalls(Member member) {
        if (mailboxes != null) {
            member.mailboxCalls = mailboxes.finishedBy(member.rank);
            collectiveSequence += Math.max(0, member.mailboxCalls - mailboxCalls);
            mailboxCalls = Math.max(mailboxCalls, member.mailboxCalls);
        }
    }

    public boolean isBound() {
        return placement != null;
    }

    public Placement placement() {
        return Objects.requireNonNull(placement);
    }

    public int size() {
        return jobRanks.length;
    }

    public int jobRank(int rank) {
        return jobRanks[rank];
    }

    public int jobPodOf(int rank) {
        return job.podOf(jobRanks[rank]);
    }

    /** The job's ranks of the members in one pod of the placement. */
    public List<Integer> jobRanksOf(int placedPod) {
        return IntStream.range(0, placement().members(placedPod))
                .mapToObj(member -> jobRanks[placement().rank(placedPod, member)])
                .toList();
    }

    /** For a rank of this pod. */
    public Member member(int rank) {
        return members.get(placement().memberOf(rank));
    }

    /** How a job's rank of this pod has exited or left the communicator, or null if it has done neither. */
    public @Nullable String howGone(int jobRank) {
        LocalRank local = localRanks.get(job.localIndex(jobRank));
        for (int i = 0; i < members.size() && local.exit == null; i++) {
            if (members.get(i).local == local) {
                return members.get(i).left;
            }
        }
        return local.exit;
    }

    /** Whether no rank of this pod will make another call on it. */
    public boolean isUnused() {
        for (int i = 0; i < members.size(); i++) {
            Member member = members.get(i);
            if (member.joined ? member.left == null : failure == null && member.local.exit == null) {
                return false;
            }
        }
        return isBound() || failure != null;
    }

    public int checkRank(int rank, String role) throws Refusal {
        if (rank < 0 || rank >= size()) {
            throw Refusal.invalid(
                    "The " + role + " " + rank + " is out of range: " + name + " has ranks 0 to " + (size() - 1) + ".");
        }
        return rank;
    }

    /** Starts a frame of this communicator; see {@link Links#compose}. */
    public Frame compose(FrameType type, long sequence) {
        return links.compose(type, id, sequence);
    }

    /** Fails every call, here and at the other pods. */
    public void fail(Failure cause) {
        if (failure == null) {
            failure = cause;
            closeMailboxesForGood();
            failureListener.accept(cause);
            if (isBound()) {
                broadcastFailure(cause);
            }
        }
    }

    /** Tells one pod of the failure. When the attempt is aborted, that pod's own sidecar tells it. */
    public void sendFailure(int jobPod, Failure cause) {
        if (jobPod != job.self && job.abortCause == null) {
            long firstFailed = Math.min(collectiveSequence, firstFailedElsewhere);
            links.send(jobPod, compose(FrameType.ABORT, firstFailed), cause);
        }
    }

    /** Answers a frame after the communicator has failed, if its sender waits for an answer. */
    public void rejectFrame(Frame frame) {
        Failure cause = Objects.requireNonNull(failure);
        switch (frame.type) {
            case GRANT -> {
                sendFailure(frame.pod, cause);
                links.decline(frame);
            }
            case GRANT_REQUEST, TURN_QUERY, STALL_QUERY, OFFER, ACCEPT, WATCH_RANK, ATTACH, ACCESS, REVOKE ->
                sendFailure(frame.pod, cause);
            default -> {}
        }
    }

    /** Each pod tells those at doubling distances, so all hear of it within log(pods) steps. */
    private void broadcastFailure(Failure cause) {
        int pods = placement().pods();
        for (int distance = 1; distance < pods; distance *= 2) {
            sendFailure(placement().jobPod((pod + distance) % pods), cause);
        }
    }
}
