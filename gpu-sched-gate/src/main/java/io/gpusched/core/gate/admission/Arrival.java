package io.gpusched.core.gate.admission;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Rank;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuOwnedException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A client on its way into a gate. It publishes that it is about to join and then looks for anyone
 * that it cannot be beside, so of two such arrivals at least one sees the other. That one sends the
 * other back to look again, rather than wait for a process that may be stopped.
 */
final class Arrival implements AutoCloseable {
  /** Two that open one GPU's gate by two names at once both back out, and then try again. */
  private static final int TRIES_AFTER_CONFLICT = 8;

  private final Gate gate;
  private final Table table;
  private final Terms terms;
  private final Seat seat;
  private Settings settings;
  private boolean joined;

  private Arrival(Gate gate, Terms terms) {
    this.gate = gate;
    this.terms = terms;
    this.settings = gate.stated();
    this.table = gate.arrive();
    boolean seated = false;
    try {
      this.seat = table.claim(terms.profile());
      seated = true;
    } finally {
      if (!seated) {
        gate.arrived();
      }
    }
  }

  /** Says whether to go on waiting for an exclusive GPU, after a pause. */
  interface Patience<E extends Exception> {
    boolean waitsBehind(Occupant owner) throws E;
  }

  static <E extends Exception> Client join(Gate gate, Terms terms, Patience<E> patience) throws E {
    while (true) {
      try (Arrival arrival = begin(gate, terms)) {
        for (Occupant owner = arrival.enter(); owner != null; owner = arrival.enter()) {
          if (!patience.waitsBehind(owner)) {
            throw new GpuOwnedException(gate.gpuId(), owner.profile().name(), owner.pid());
          }
          gate.checkOpen();
        }
        Client client = arrival.finish();
        if (client != null) {
          return client;
        }
      }
    }
  }

  /** Takes a seat among those that wait to join. */
  static Arrival begin(Gate gate, Terms terms) {
    if (gate.stated().mode() == ComputeMode.PROHIBITED) {
      throw new GateException(
          "GPU " + gate.gpuId() + " is in prohibited mode, so no process can use it");
    }
    for (int tries = 1; ; tries++) {
      Arrival arrival = new Arrival(gate, terms);
      String conflict;
      try {
        conflict = gate.conflict();
      } catch (RuntimeException | Error e) {
        arrival.close();
        throw e;
      }
      if (conflict == null) {
        return arrival;
      }
      arrival.close();
      if (tries == TRIES_AFTER_CONFLICT) {
        throw new GateException(conflict);
      }
      LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(Pace.SLOW));
    }
  }

  @Override
  public void close() {
    try {
      if (!joined) {
        seat.leave();
      }
    } finally {
      gate.arrived();
    }
  }

  Seat seat() {
    return seat;
  }

  /** Returns whether it has to begin again, since it has lost its seat or its table. */
  boolean isStale() {
    gate.checkOpen();
    return !seat.isHeld() || !table.equals(gate.table());
  }

  /** Joins only if nobody else has, and returns null otherwise. */
  @Nullable Client joinAlone() {
    settings = agreeWithMembers(table, gate.stated());
    seat.propose(settings);
    return sendRivalsBack(table.now()) && seat.join() ? finish() : null;
  }

  @Nullable Client joinRegardless() {
    settings = agreeWithMembers(table, gate.stated());
    seat.joinRegardless(settings);
    return finish();
  }

  /** Returns null if the table has been replaced meanwhile. */
  private @Nullable Client finish() {
    if (table.isReplaced()) {
      gate.inspect();
    }
    Client client = new Client(gate, seat, terms, settings);
    joined = gate.register(client, table);
    table.remember(gate.stated());
    return joined ? client : null;
  }

  /** Completes {@code wanted} from the table, or throws if a member disagrees with it. */
  static Settings agreeWithMembers(Table table, Settings wanted) {
    long now = table.now();
    Settings settings = wanted;
    for (Occupant other : table.roster().occupants()) {
      Settings theirs = other.isMember() ? other.settings() : null;
      if (theirs != null && other.isAlive(now)) {
        settings = settings.orElse(theirs);
        String disagreement = settings.disagreement(theirs);
        if (disagreement != null) {
          throw new GateException(
              "the gate of GPU "
                  + table.gpuId()
                  + " is in use by '"
                  + other.profile().name()
                  + "' (pid "
                  + other.pid()
                  + ") with "
                  + disagreement);
        }
      }
    }
    return settings.orElse(table.lastSettings()).orElse(Settings.DEFAULTS);
  }

  /** Joins and returns null, or returns who has an exclusive GPU or is next in line for it. */
  private @Nullable Occupant enter() {
    while (true) {
      long now = table.now();
      seat.setWaiting(Rank.NONE, 0, 0, now);
      settings = agreeWithMembers(table, gate.stated());
      Occupant owner = settings.isExclusive() ? owner(now) : null;
      if (owner != null) {
        return owner;
      }
      seat.propose(settings);
      if (sendRivalsBack(now) && seat.join()) {
        return null;
      }
      Thread.onSpinWait();
    }
  }

  private @Nullable Occupant owner(long now) {
    List<Occupant> occupants = table.roster().occupants();
    boolean ours = false;
    for (Occupant other : occupants) {
      if (other.isMember() && other.isAlive(now)) {
        if (other.process() != table.process()) {
          return other;
        }
        ours = true;
      }
    }
    if (ours) {
      return null;
    }
    for (Occupant other : occupants) {
      if (other.process() != table.process()
          && isAhead(other)
          && other.waitsToJoin(now)
          && other.isAlive(now)) {
        return other;
      }
    }
    return null;
  }

  /** Tokens are given out in order of arrival. */
  private boolean isAhead(Occupant other) {
    int order = Integer.compare(other.profile().priority(), terms.profile().priority());
    return order > 0 || (order == 0 && other.token() < seat.token());
  }

  /** Returns false if a client that this one cannot be beside has already joined. */
  private boolean sendRivalsBack(long now) {
    for (Occupant other : table.roster().occupants()) {
      if (other.token() != seat.token()
          && other.isEntering()
          && clashesWith(other)
          && other.isAlive(now)
          && !other.sendBack()) {
        return false;
      }
    }
    return true;
  }

  private boolean clashesWith(Occupant other) {
    Settings theirs = other.settings();
    return terms.profile().isSole()
        || settings.disagreement(theirs) != null
        || (other.process() != table.process() && (settings.isExclusive() || theirs.isExclusive()));
  }
}
