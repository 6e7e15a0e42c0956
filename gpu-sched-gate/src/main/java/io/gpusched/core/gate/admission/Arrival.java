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
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A client on its way into a gate. It publishes that it is about to join and then looks for anyone
 * that it cannot be beside, so of two such arrivals at least one sees the other. That one sends the
 * other back to look again, rather than wait for a process that may be stopped.
 */
final class Arrival implements AutoCloseable {
  private final Gate gate;
  private final Table table;
  private final Terms terms;
  private final Seat seat;
  private Settings settings;
  private boolean joined;

  Arrival(Gate gate, Terms terms) {
    this.gate = gate;
    this.table = gate.table();
    this.terms = terms;
    this.settings = gate.stated();
    if (settings.mode() == ComputeMode.PROHIBITED) {
      throw new GateException(
          "GPU " + table.gpuId() + " is in prohibited mode, so no process can use it");
    }
    this.seat = table.claim(terms.profile());
  }

  Client join() {
    return finish(enter());
  }

  Client joinWithin(long nanos) throws InterruptedException {
    long deadline = table.now() + nanos;
    Occupant owner = enter();
    while (owner != null && table.now() < deadline) {
      TimeUnit.NANOSECONDS.sleep(Math.min(Pace.SLOW, deadline - table.now()));
      gate.checkOpen();
      owner = enter();
    }
    return finish(owner);
  }

  @Override
  public void close() {
    if (!joined) {
      seat.leave();
    }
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

  private Client finish(@Nullable Occupant owner) {
    if (owner != null) {
      throw new GpuOwnedException(table.gpuId(), owner.profile().name(), owner.pid());
    }
    Client client = gate.register(new Client(gate, seat, terms, settings));
    joined = true;
    table.remember(gate.stated());
    return client;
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
    return settings.disagreement(theirs) != null
        || (other.process() != table.process() && (settings.isExclusive() || theirs.isExclusive()));
  }
}
