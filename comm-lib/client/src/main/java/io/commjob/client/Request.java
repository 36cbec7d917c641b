package io.commjob.client;

import io.commjob.channel.Errors;
import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.internal.Call;
import io.commjob.client.internal.ChannelException;
import io.commjob.client.internal.Connection;
import io.commjob.client.internal.Waiters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An async call. It progresses whether or not a thread waits for it, and any thread may use it. Waits ignore interrupts
 * but keep the thread's interrupt flag. No wait is endless, since the call itself times out.
 */
public final class Request {
    private static final long CONFINED_PARK_NS = TimeUnit.MICROSECONDS.toNanos(100);

    private final Connection connection;
    private final BooleanSupplier isComplete = this::isComplete;
    private final Consumer<Call> onComplete = this::onComplete;

    /** The threads parked in awaitAny. It is also the lock for changing the fields below. */
    private final List<Thread> watchers = new ArrayList<>(0);

    private volatile int pendingCalls;
    private volatile boolean confined;
    private boolean inBackground;
    private @Nullable Call receive;
    private volatile @Nullable Status status;
    private volatile @Nullable ChannelException failure;
    private @Nullable CompletableFuture<Request> future;

    Request(Connection connection, int calls) {
        this.connection = connection;
        pendingCalls = calls;
    }

    /**
     * Whether the call has completed, without waiting.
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

    /** Waits until the call has completed, and throws if it failed. */
    public void await() {
        completesWithin(Waiters.FOREVER);
        throwIfFailed();
    }

    /** Waits at most this long, and throws if the call failed. After false, the call still owns its buffers. */
    public boolean await(Duration timeout) {
        return completesWithin(nanos(timeout)) && test();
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
     * @return false if it has been matched or is neither a receive nor a probe, and so continues
     */
    public boolean cancel() {
        Call call;
        synchronized (watchers) {
            call = receive;
        }
        if (call != null && !isComplete()) {
            connection.cancel(call, onComplete);
        }
        ChannelException cause = failure;
        return cause != null && cause.code == Errors.CANCELLED;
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
        synchronized (watchers) {
            if (future == null) {
                future = new CompletableFuture<>();
                if (isComplete()) {
                    complete(future);
                }
                progressInBackground();
            }
            return future;
        }
    }

    /** Waits until all have completed, then throws the first failure in the list, if there is one. */
    public static void awaitAll(List<Request> requests) {
        awaitAllNs(requests, Waiters.FOREVER);
    }

    /** As {@link #awaitAll(List)}, but returns false if some are still in flight after this long. */
    public static boolean awaitAll(List<Request> requests, Duration timeout) {
        return awaitAllNs(requests, nanos(timeout));
    }

    /** Waits until one has completed, and returns its index. {@link #await()} on it then throws if it failed. */
    public static int awaitAny(List<Request> requests) {
        return awaitAnyNs(requests, Waiters.FOREVER).orElseThrow();
    }

    /** As {@link #awaitAny(List)}, but empty if none has completed after this long. */
    public static OptionalInt awaitAny(List<Request> requests, Duration timeout) {
        return awaitAnyNs(requests, nanos(timeout));
    }

    /** Starts one of its calls, and returns whether that has memory to stream. */
    boolean submit(Call call) {
        synchronized (watchers) {
            confined |= call.input.isConfined() || call.output.isConfined();
            if (call.type == Submission.RECEIVE || call.type == Submission.PROBE) {
                receive = call;
            }
        }
        try {
            return connection.start(call, onComplete);
        } catch (ChannelException e) {
            throw CommJobException.of(e);
        }
    }

    /** Keeps the progress thread running until the call completes. */
    void progressInBackground() {
        synchronized (watchers) {
            if (!inBackground && !isComplete()) {
                inBackground = true;
                connection.progress.retain();
            }
        }
    }

    private void onComplete(Call call) {
        synchronized (watchers) {
            if (call.failure != null && failure == null) {
                failure = call.failure;
            } else if (call == receive) {
                status = Status.of(call.reply);
            }
            int left = pendingCalls - 1;
            pendingCalls = left;
            if (left > 0) {
                return;
            }
            if (inBackground) {
                connection.progress.release();
            }
            watchers.forEach(LockSupport::unpark);
            CompletableFuture<Request> result = future;
            if (result != null) {
                Thread.startVirtualThread(() -> complete(result));
            }
        }
    }

    private boolean isComplete() {
        return pendingCalls == 0;
    }

    private boolean poll() {
        if (!isComplete() && !connection.waiters.poll()) {
            connection.waiters.checkHeartbeat();
        }
        return isComplete();
    }

    private boolean completesWithin(long timeoutNs) {
        return isComplete() || connection.waiters.await(isComplete, timeoutNs, Waiters.POLL_NS);
    }

    private void throwIfFailed() {
        ChannelException cause = failure;
        if (cause != null) {
            throw CommJobException.of(cause);
        }
    }

    private void complete(CompletableFuture<Request> result) {
        ChannelException cause = failure;
        if (cause == null) {
            result.complete(this);
        } else {
            result.completeExceptionally(CommJobException.of(cause));
        }
    }

    private void watch(boolean on) {
        synchronized (watchers) {
            if (on) {
                watchers.add(Thread.currentThread());
                progressInBackground();
            } else {
                watchers.remove(Thread.currentThread());
            }
        }
    }

    private static boolean awaitAllNs(List<Request> requests, long timeoutNs) {
        long startNs = System.nanoTime();
        List<Request> pending = new ArrayList<>(requests);
        // Only this thread can copy confined memory, so it must poll the sessions of all requests in turn.
        while (pending.stream().anyMatch(request -> request.confined)) {
            if (awaitAnyNs(pending, timeoutNs - (System.nanoTime() - startNs)).isEmpty()) {
                return false;
            }
            pending.removeIf(Request::isComplete);
        }
        for (Request request : pending) {
            if (!request.completesWithin(timeoutNs - (System.nanoTime() - startNs))) {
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
        long parkNs = requests.stream().anyMatch(request -> request.confined) ? CONFINED_PARK_NS : Waiters.FOREVER;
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
                } else if (waitedNs < Waiters.POLL_NS) {
                    Thread.yield();
                } else if (watching) {
                    Waiters.park(Math.min(parkNs, timeoutNs - waitedNs));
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
