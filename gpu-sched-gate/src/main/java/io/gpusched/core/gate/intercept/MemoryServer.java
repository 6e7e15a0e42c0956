package io.gpusched.core.gate.intercept;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.MemoryLease;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Leases at the gates the GPU memory that a command's processes allocate, so that they keep to one
 * limit together and others see what they have. A process asks for a new total on one GPU, and is
 * told what it has now and what the others have. The messages are those of account.c.
 */
public final class MemoryServer {
  private static final int REQUEST_BYTES = 32;

  /** What one process has of one GPU. */
  private static final class Holding {
    final List<MemoryLease> leases = new ArrayList<>();
    @Nullable GateClient client;
    long bytes;

    void clear() {
      leases.forEach(MemoryLease::close);
      leases.clear();
      bytes = 0;
    }
  }

  private final Set<Holding> holdings = new HashSet<>();
  private List<GateClient> clients = List.of();

  /** Starts one on daemon threads, which last as long as this process. */
  public MemoryServer(InterceptDirectory directory) throws IOException {
    ServerSocketChannel server = directory.listen(InterceptDirectory.MEMORY);
    start(
        () -> {
          while (server.isOpen()) {
            SocketChannel process = server.accept();
            start(() -> serve(process));
          }
        });
  }

  /** Sets the command's clients. With none, each process keeps to the limit by itself. */
  public synchronized void leaseFrom(List<GateClient> current) {
    clients = List.copyOf(current);
  }

  private void serve(SocketChannel process) throws IOException {
    Map<Long, Holding> byOrdinal = new HashMap<>();
    try (process) {
      // The library sends a request whole, and a Unix socket delivers it so.
      for (ByteBuffer request = Clearance.buffer(REQUEST_BYTES);
          process.read(request.clear()) == REQUEST_BYTES; ) {
        long total = request.flip().getLong();
        long ordinal = request.getLong();
        ByteBuffer id = request.slice();
        UUID uuid = new UUID(id.getLong(), id.getLong());
        Holding holding = byOrdinal.computeIfAbsent(ordinal, absent -> new Holding());
        process.write(resize(holding, clientFor(uuid, ordinal), total));
      }
    } finally {
      forget(byOrdinal.values());
    }
  }

  /** Where there is no NVML, a GPU's name is not its UUID, and the ordinal has to do. */
  private synchronized @Nullable GateClient clientFor(UUID uuid, long ordinal) {
    return clients.stream()
        .filter(client -> client.gpuId().endsWith(uuid.toString()))
        .findAny()
        .orElse(clients.isEmpty() ? null : clients.get(Math.floorMod(ordinal, clients.size())));
  }

  private synchronized ByteBuffer resize(Holding holding, @Nullable GateClient client, long total) {
    // A lease cannot shrink, so a smaller total is leased afresh.
    if (total < holding.bytes || !Objects.equals(client, holding.client)) {
      holding.clear();
      holding.client = client;
      holdings.add(holding);
    }
    if (total > holding.bytes && leases(holding, total - holding.bytes)) {
      holding.bytes = total;
    }
    long all =
        holdings.stream()
            .filter(other -> Objects.equals(client, other.client))
            .mapToLong(other -> other.bytes)
            .sum();
    return Clearance.buffer(2 * Long.BYTES)
        .putLong(holding.bytes)
        .putLong(Math.max(0, all - holding.bytes))
        .flip();
  }

  private static boolean leases(Holding holding, long bytes) {
    try {
      return holding.client == null
          || holding.client.tryLeaseMemory(bytes).map(holding.leases::add).isPresent();
    } catch (GateException | IllegalStateException | InternalError gateIsDamaged) {
      return true;
    }
  }

  private synchronized void forget(Collection<Holding> ended) {
    ended.forEach(Holding::clear);
    ended.forEach(holdings::remove);
  }

  private static void start(Task task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException processDied) {
                // Its memory has been given back.
              }
            },
            "gpu-sched-memory");
    thread.setDaemon(true);
    thread.start();
  }

  private interface Task {
    void run() throws IOException;
  }
}
