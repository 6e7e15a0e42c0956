package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.core.gate.table.TableSource;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GateStatus;
import io.gpusched.gate.GpuGate;
import java.lang.System.Logger.Level;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A gate over a table. The local and the shared gate differ only in the table that they have. */
public final class Gate implements GpuGate {
  /** How long the clients of a replaced table still count, if they do not move. */
  private static final long MOVING_NANOS = 2_000_000_000;

  private final TableSource source;
  private final Settings stated;
  private final Dispatcher dispatcher;
  private final AtomicInteger waiters = new AtomicInteger();

  // Guarded by this.
  private final Set<Client> clients = new LinkedHashSet<>();
  private int arrivals;
  private long movedAt;
  private boolean closed;
  private volatile Table table;

  /** Opens one, unless {@code stated} differs from what the table's members have agreed on. */
  public Gate(TableSource source, Settings stated, Dispatcher dispatcher) {
    this.source = source;
    table = source.find();
    Arrival.agreeWithMembers(table, stated);
    table.remember(stated);
    this.stated = stated;
    this.dispatcher = dispatcher;
  }

  @Override
  public String gpuId() {
    return table.gpuId();
  }

  @Override
  public GateClient.Builder client(String name) {
    return new ClientBuilder(this, name);
  }

  @Override
  public GateStatus status() {
    return Snapshot.of(locate(), stated);
  }

  @Override
  public void close() {
    List<Client> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(clients);
    }
    // Waiters must not be granted what the clients that close before theirs let go.
    dispatcher.asOneStep(() -> open.forEach(Client::close));
    wakeWaiters();
    table.rest();
  }

  @Override
  public String toString() {
    return "the gate of GPU " + gpuId();
  }

  Table table() {
    return table;
  }

  Settings stated() {
    return stated;
  }

  Dispatcher dispatcher() {
    return dispatcher;
  }

  /** Returns a value that is equal for gates of the same GPU. */
  Object identity() {
    return table.spansProcesses() ? gpuId().toLowerCase(Locale.ROOT) : table;
  }

  /** Returns the table for a client that is to join. It must call {@link #arrived} in the end. */
  synchronized Table arrive() {
    checkOpen();
    locate();
    arrivals++;
    if (table.spansProcesses()) {
      dispatcher.keepInspecting(this);
    }
    return table;
  }

  synchronized void arrived() {
    arrivals--;
  }

  synchronized @Nullable String conflict() {
    return source.conflict();
  }

  /** Follows the table if its file has been replaced. */
  synchronized void inspect() {
    if (isEmpty()) {
      dispatcher.stopInspecting(this);
      return;
    }
    try {
      locate();
    } catch (GateException e) {
      // If the file is damaged, the clients' next calls say so. Anything else may pass.
      System.getLogger(Gate.class.getName()).log(Level.DEBUG, "Cannot follow " + this, e);
    }
  }

  private boolean isEmpty() {
    return clients.isEmpty() && arrivals == 0;
  }

  private synchronized Table locate() {
    Table found = isEmpty() ? source.find() : source.current();
    if (!found.equals(table)) {
      found.remember(stated.orElse(found.lastSettings()).orElse(table.lastSettings()));
      if (!isEmpty()) {
        found.succeed(table);
        movedAt = found.now();
      }
      table = found;
    } else if (table.now() - movedAt > MOVING_NANOS) {
      table.forgetPredecessor();
    }
    clients.forEach(client -> client.stayIn(found));
    return found;
  }

  synchronized void checkOpen() {
    if (closed) {
      throw new IllegalStateException(this + " is closed");
    }
  }

  /** Takes in a client, unless the table that it joined has been replaced meanwhile. */
  synchronized boolean register(Client client, Table joined) {
    checkOpen();
    return joined.equals(table) && clients.add(client);
  }

  synchronized void forget(Client client) {
    clients.remove(client);
  }

  void countWaiters(int change) {
    if (waiters.addAndGet(change) == 0 && table.spansProcesses()) {
      // Its file was looked at less often while it only waited.
      dispatcher.keepInspecting(this);
    }
  }

  /** Returns whether this object has waiters and no permits. */
  synchronized boolean onlyWaits() {
    for (Client client : clients) {
      if (client.membership().seat().hasPermits()) {
        return false;
      }
    }
    return waiters.get() > 0;
  }

  /** Has all of this object's waiters look again, whatever they wait for. */
  void wakeWaiters() {
    if (waiters.get() > 0) {
      dispatcher.wakeups().wake();
    }
  }

  /** Serves this object's waiters. Others are notified, or find out by looking. */
  void roomFreed() {
    if (waiters.get() > 0) {
      dispatcher.roomFreed();
    }
  }
}
