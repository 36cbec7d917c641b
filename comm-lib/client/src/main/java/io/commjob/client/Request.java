package io.commjob.client;

import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An async call. It moves on whether or not anyone waits for it. Any thread may use it. Waits ignore interrupts and
 * keep the thread's flag; they all end, since the call itself times out.
 */
public final class Request {
    private static final long CONFINED_NAP_NS = TimeUnit.MICROSECONDS.toNanos(100);

    private final Connection connection;
    private final Object lock = new Object();
    private final BooleanSupplier hasEnded = this::hasEnded;
    private final List<Thread> watchers = new ArrayList<>(0);
    private volatile int unsettled;
    private volatile boolean confined;
    private boolean served;
    private @Nullable Call receive;
    private volatile @Nullable Status status;
    private volatile @Nullable CommJobException failure;
    private @Nullable CompletableFuture<Request> future;

    Request(Connection connection, int calls) {
        this.connection = connection;
        unsettled = calls;
    }

    /**
     * Whether the call has ended, without waiting.
     *
     * @throws CommJobException if it has failed
     */
    public boolean test() {
        if (!poll()) {
            return false;
        }
        throwIfFailed();
        return true;
    }

    /** Waits until the call has ended, and throws if it failed. */
    public void await() {
        awaitNs(Waiters.FOREVER);
    }

    /** Waits at most this long, and throws if the call failed. On false the call goes on, and still owns its buffers. */
    public boolean await(Duration timeout) {
        return awaitNs(nanos(timeout));
    }

    /** Waits for a receive, send-receive or probe, and describes its message. */
    public Status status() {
        await();
        Status message = status;
        if (message == null) {
            throw CommJobException.invalid("Only a receive or a probe has a status.");
        }
        return message;
    }

    /**
     * Cancels a receive or probe that no message has matched; waiting for it then throws with {@link Reason#CANCELLED}.
     *
     * @return false if it has been matched or is no receive, and so goes on
     */
    public boolean cancel() {
        Call call;
        synchronized (lock) {
            call = receive;
        }
        if (call != null && !hasEnded()) {
            connection.cancel(call, this);
            connection.tidy(Submission.PING, 0, 0);
        }
        CommJobException cause = failure;
        return cause != null && cause.reason() == Reason.CANCELLED;
    }

    /**
     * A future that completes with this request, on a thread of its own, so that its actions may make calls. Cancelling
     * the future does not cancel the call.
     */
    public CompletableFuture<Request> future() {
        if (confined && !poll()) {
            throw CommJobException.invalid("A call on memory that is confined to one thread has no future, since that"
                    + " thread must wait for it: allocate from Arena.ofShared().");
        }
        synchronized (lock) {
            if (future == null) {
                future = new CompletableFuture<>();
                if (hasEnded()) {
                    complete(future);
                }
                serveInBackground();
            }
            return future;
        }
    }

    /** Waits until all have ended, then throws the first failure in the list, if there is one. */
    public static void awaitAll(List<Request> requests) {
        awaitAllNs(requests, Waiters.FOREVER);
    }

    /** As {@link #awaitAll(List)}, but returns false if some go on after this long. */
    public static boolean awaitAll(List<Request> requests, Duration timeout) {
        return awaitAllNs(requests, nanos(timeout));
    }

    /** Waits until one has ended, well or badly, and returns its index; {@link #await()} on it then tells which. */
    public static int awaitAny(List<Request> requests) {
        return awaitAnyNs(requests, Waiters.FOREVER).orElseThrow();
    }

    /** As {@link #awaitAny(List)}, but empty if none has ended after this long. */
    public static OptionalInt awaitAny(List<Request> requests, Duration timeout) {
        return awaitAnyNs(requests, nanos(timeout));
    }

    static Request start(Connection connection, Call call) {
        Request request = new Request(connection, 1);
        if (connection.start(call, request)) {
            request.serveInBackground();
        }
        return request;
    }

    void adopt(Call call) {
        call.request = this;
        synchronized (lock) {
            confined |= call.input.isConfined() || call.output.isConfined();
            if (call.type == Submission.RECEIVE || call.type == Submission.PROBE) {
                receive = call;
            }
        }
    }

    /** Has the progress thread look after the call until it ends. */
    void serveInBackground() {
        synchronized (lock) {
            if (!served && !hasEnded()) {
                served = true;
                connection.progress.need();
            }
        }
    }

    void settle(Call call) {
        synchronized (lock) {
            if (call.failure != null && failure == null) {
                failure = call.failure;
            } else if (call == receive) {
                status = call.status();
            }
            int left = unsettled - 1;
            unsettled = left;
            if (left > 0) {
                return;
            }
            if (served) {
                connection.progress.needNoMore();
            }
            watchers.forEach(LockSupport::unpark);
            CompletableFuture<Request> promised = future;
            if (promised != null) {
                Thread.startVirtualThread(() -> complete(promised));
            }
        }
    }

    private boolean hasEnded() {
        return unsettled == 0;
    }

    private boolean poll() {
        if (!hasEnded() && !connection.waiters.poll()) {
            connection.waiters.checkPulse();
        }
        return hasEnded();
    }

    private boolean settlesWithin(long timeoutNs) {
        return hasEnded() || connection.waiters.await(hasEnded, timeoutNs, Waiters.AWAKE_NS);
    }

    private boolean awaitNs(long timeoutNs) {
        return settlesWithin(timeoutNs) && test();
    }

    private void throwIfFailed() {
        CommJobException cause = failure;
        if (cause != null) {
            throw cause.here();
        }
    }

    private void complete(CompletableFuture<Request> promised) {
        CommJobException cause = failure;
        if (cause == null) {
            promised.complete(this);
        } else {
            promised.completeExceptionally(cause);
        }
    }

    private void watch(boolean on) {
        synchronized (lock) {
            if (on) {
                watchers.add(Thread.currentThread());
                serveInBackground();
            } else {
                watchers.remove(Thread.currentThread());
            }
        }
    }

    private static boolean awaitAllNs(List<Request> requests, long timeoutNs) {
        long startNs = System.nanoTime();
        List<Request> open = new ArrayList<>(requests);
        // Confined memory moves only while this thread serves its session, and the sessions may be several.
        while (open.stream().anyMatch(request -> request.confined)) {
            if (awaitAnyNs(open, timeoutNs - (System.nanoTime() - startNs)).isEmpty()) {
                return false;
            }
            open.removeIf(Request::hasEnded);
        }
        for (Request request : open) {
            if (!request.settlesWithin(timeoutNs - (System.nanoTime() - startNs))) {
                return false;
            }
        }
        requests.forEach(Request::throwIfFailed);
        return true;
    }

    private static OptionalInt awaitAnyNs(List<Request> requests, long timeoutNs) {
        if (requests.isEmpty()) {
            throw CommJobException.invalid("There is no request to wait for.");
        }
        long startNs = System.nanoTime();
        long napNs = requests.stream().anyMatch(request -> request.confined) ? CONFINED_NAP_NS : Waiters.FOREVER;
        boolean watching = false;
        try {
            while (true) {
                for (int index = 0; index < requests.size(); index++) {
                    if (requests.get(index).poll()) {
                        return OptionalInt.of(index);
                    }
                }
                long waitedNs = System.nanoTime() - startNs;
                if (waitedNs >= timeoutNs) {
                    return OptionalInt.empty();
                } else if (waitedNs < Waiters.AWAKE_NS) {
                    Thread.yield();
                } else if (watching) {
                    Waiters.park(Math.min(napNs, timeoutNs - waitedNs));
                } else {
                    requests.forEach(request -> request.watch(true));
                    watching = true;
                }
            }
        } finally {
            if (watching) {
                requests.forEach(request -> request.watch(false));
            }
        }
    }

    private static long nanos(Duration timeout) {
        return Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
    }
}
