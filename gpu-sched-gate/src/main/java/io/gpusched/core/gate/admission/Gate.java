package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateStatus;
import io.gpusched.gate.GpuGate;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/** A gate over a table. The local and the shared gate differ only in the table that they have. */
public final class Gate implements GpuGate {
  private final Table table;
  private final Settings stated;
  private final Dispatcher dispatcher;
  private final AtomicInteger waiters = new AtomicInteger();

  // Guarded by this.
  private final Set<Client> clients = new LinkedHashSet<>();
  private boolean closed;

  /** Opens one, unless {@code stated} differs from what the table's members have agreed on. */
  public Gate(Table table, Settings stated, Dispatcher dispatcher) {
    Arrival.agreeWithMembers(table, stated);
    table.remember(stated);
    this.table = table;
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
    return Snapshot.of(table, stated);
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

  Arrival arrive(Terms terms) {
    checkOpen();
    return new Arrival(this, terms);
  }

  synchronized void checkOpen() {
    if (closed) {
      throw new IllegalStateException(this + " is closed");
    }
  }

  synchronized Client register(Client client) {
    checkOpen();
    clients.add(client);
    return client;
  }

  synchronized void forget(Client client) {
    clients.remove(client);
  }

  void countWaiters(int change) {
    waiters.addAndGet(change);
  }

  /** Serves this object's waiters. Those of other processes find out by looking. */
  void roomFreed() {
    if (waiters.get() > 0) {
      dispatcher.roomFreed();
    }
  }
}
