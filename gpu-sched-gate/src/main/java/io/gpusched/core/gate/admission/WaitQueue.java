package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Rank;
import io.gpusched.core.gate.table.Seat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One client's waiting requests, oldest first. Only the dispatcher's lock holder changes it. */
final class WaitQueue {
  /** Well within the time after which others take a silent waiter to be stopped. */
  private static final long HEARTBEAT_NANOS = 100_000_000;

  private final Gate gate;
  private final Membership membership;
  private final int capacity;

  /** By when they began to wait, which no two share. */
  private final Map<Long, Request> requests = new LinkedHashMap<>();

  private volatile int size;
  private @Nullable Seat publishedAt;
  private long publishedRank;
  private long republishAt;

  WaitQueue(Gate gate, Membership membership, int capacity) {
    this.gate = gate;
    this.membership = membership;
    this.capacity = capacity;
  }

  boolean isEmpty() {
    return size == 0;
  }

  boolean isFull() {
    return size >= capacity;
  }

  Iterable<Request> requests() {
    return requests.values();
  }

  void add(Request request) {
    requests.put(request.since(), request);
    size = requests.size();
    republishAt = 0;
    gate.countWaiters(1);
  }

  void remove(Request request) {
    requests.remove(request.since());
    size = requests.size();
    republishAt = 0;
    gate.countWaiters(-1);
  }

  /** Tells the other clients how many wait here, and the best rank among them. */
  void publish(long now) {
    long best = Rank.NONE;
    long oldest = now;
    for (Request request : requests()) {
      best = Math.min(best, request.rank(now));
      oldest = Math.min(oldest, request.since());
      if (request.isSingle()) {
        break;
      }
    }
    Seat seat = membership.seat();
    if (best != publishedRank || now >= republishAt || !seat.equals(publishedAt)) {
      publishedAt = seat;
      seat.setWaiting(best, size, oldest, now);
      publishedRank = best;
      republishAt = now + HEARTBEAT_NANOS;
    }
  }
}
