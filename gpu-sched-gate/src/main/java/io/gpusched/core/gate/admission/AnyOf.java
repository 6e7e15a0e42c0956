package io.gpusched.core.gate.admission;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Rank;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Topic;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuWait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;

/**
 * Waits to join any of several gates alone. It stands in line at all of them with one ticket, so
 * every gate sees the same order and two such waits never hold each other up.
 */
public final class AnyOf implements GpuWait {
  private static final long LOOK_NANOS = 100_000_000;

  /**
   * The driver may list a process that has ended for a moment longer, which is no reason to yield.
   */
  private static final long HOPELESS_NANOS = 2_000_000_000;

  private static final AtomicLong LAST_TICKET = new AtomicLong();
  private static final Comparator<Profile> IN_LINE =
      Comparator.comparingInt(Profile::priority).reversed().thenComparingLong(Profile::ticket);

  private final List<ClientBuilder> candidates = new ArrayList<>();
  private long lastHope;
  private int count = 1;
  private UnaryOperator<List<String>> chooser = UnaryOperator.identity();
  private IntConsumer listener = place -> {};

  public AnyOf(List<? extends GateClient.Builder> described) {
    Set<Object> gpus = new HashSet<>();
    for (GateClient.Builder given : described) {
      if (!(given instanceof ClientBuilder candidate) || !gpus.add(candidate.gate().identity())) {
        throw new IllegalArgumentException("a wait for any GPU needs clients of one gate each");
      }
      candidates.add(candidate);
    }
    if (candidates.stream().map(one -> one.terms(0).profile().priority()).distinct().count() != 1) {
      throw new IllegalArgumentException("a wait for any GPU needs some clients, of one priority");
    }
  }

  @Override
  public GpuWait count(int gpus) {
    if (gpus < 1 || gpus > candidates.size()) {
      throw new IllegalArgumentException(
          "count must be 1 to the " + candidates.size() + " GPUs given, but is " + gpus);
    }
    count = gpus;
    return this;
  }

  @Override
  public GpuWait chooser(UnaryOperator<List<String>> chooser) {
    this.chooser = requireNonNull(chooser, "chooser");
    return this;
  }

  @Override
  public GpuWait onPlaceInLine(IntConsumer listener) {
    this.listener = requireNonNull(listener, "listener");
    return this;
  }

  @Override
  public List<GateClient> open() throws InterruptedException {
    return open(Duration.ofNanos(Pace.FOREVER));
  }

  @Override
  public List<GateClient> open(Duration timeout) throws InterruptedException {
    try (TimedWait timer =
        new TimedWait(candidates.stream().map(ClientBuilder::gate).toList(), timeout)) {
      return await(timer);
    } catch (InternalError fault) {
      // This is how the JVM reports a mapped file that was cut short.
      throw new GateException("the file of a gate was cut short during the wait for a GPU", fault);
    }
  }

  private List<GateClient> await(TimedWait timer) throws InterruptedException {
    long ticket = LAST_TICKET.accumulateAndGet(timer.now(), (last, now) -> Math.max(last + 1, now));
    lastHope = ticket;
    Profile own = candidates.get(0).terms(ticket).profile();
    Map<String, Arrival> arrivals = new LinkedHashMap<>();
    try {
      for (int told = 0; ; ) {
        if (arrivals.isEmpty() || arrivals.values().stream().anyMatch(Arrival::isStale)) {
          leave(arrivals);
          for (ClientBuilder candidate : candidates) {
            Arrival arrival = Arrival.begin(candidate.gate(), candidate.terms(ticket));
            arrivals.put(candidate.gate().gpuId(), arrival);
          }
        }
        Set<Long> ahead = new HashSet<>();
        Map<String, Occupant> blockers = new HashMap<>();
        List<String> chosen = look(arrivals, own, ahead, blockers);
        if (chosen.size() >= count) {
          List<GateClient> clients = join(chosen.subList(0, count), arrivals);
          if (!clients.isEmpty()) {
            return clients;
          }
          leave(arrivals);
          blockers.clear();
        } else if (told != ahead.size() + 1) {
          told = ahead.size() + 1;
          listener.accept(told);
        }
        if (timer.isOver()) {
          return List.of();
        }
        timer.sleepBehind(
            List.copyOf(blockers.values()),
            Topic.DEPARTURE,
            arrivals.isEmpty() ? Pace.EAGER : LOOK_NANOS);
      }
    } finally {
      leave(arrivals);
    }
  }

  /**
   * Returns the GPUs that it could take now, best first. It notes the tickets ahead of it, and for
   * each GPU one client that keeps it from that.
   */
  private List<String> look(
      Map<String, Arrival> arrivals, Profile own, Set<Long> ahead, Map<String, Occupant> blockers) {
    List<String> free = new ArrayList<>();
    int soonFree = 0;
    for (Map.Entry<String, Arrival> gpu : arrivals.entrySet()) {
      Seat seat = gpu.getValue().seat();
      long now = seat.table().now();
      seat.setWaiting(Rank.NONE, 0, 0, now);
      boolean shared = false;
      boolean taken = seat.table().isMarkedTaken();
      for (Occupant other : seat.table().roster().occupants()) {
        Profile theirs = other.profile();
        if (other.isMember() && other.isAlive(now)) {
          taken = true;
          shared |= !theirs.isSole();
          blockers.put(gpu.getKey(), other);
        } else if (theirs.isSole()
            && IN_LINE.compare(theirs, own) < 0
            && other.waitsToJoin(now)
            && other.isAlive(now)) {
          ahead.add(theirs.ticket());
          blockers.putIfAbsent(gpu.getKey(), other);
        }
      }
      if (!taken) {
        free.add(gpu.getKey());
      } else if (!shared) {
        soonFree++;
      }
    }
    List<String> usable = choose(free);
    // A server may keep its GPU for ever, and a wait for that must not keep the others idle.
    long time = candidates.get(0).gate().table().now();
    lastHope = usable.size() + soonFree >= count ? time : lastHope;
    boolean hopeless = time - lastHope > HOPELESS_NANOS;
    arrivals.values().forEach(arrival -> arrival.seat().standAside(hopeless));
    return free.removeAll(blockers.keySet()) ? choose(free) : usable;
  }

  private List<String> choose(List<String> free) {
    return free.isEmpty()
        ? List.of()
        : chooser.apply(List.copyOf(free)).stream().filter(free::contains).distinct().toList();
  }

  /** Joins all of some gates, or none if another client was faster at one. */
  private static List<GateClient> join(List<String> gpus, Map<String, Arrival> arrivals) {
    List<GateClient> clients = new ArrayList<>();
    try {
      for (String gpu : gpus) {
        Client client = requireNonNull(arrivals.get(gpu)).joinAlone();
        if (client == null) {
          return List.of();
        }
        clients.add(client);
      }
      return List.copyOf(clients);
    } finally {
      if (clients.size() < gpus.size()) {
        clients.forEach(GateClient::close);
      }
    }
  }

  private static void leave(Map<String, Arrival> arrivals) {
    arrivals.values().forEach(Arrival::close);
    arrivals.clear();
  }
}
