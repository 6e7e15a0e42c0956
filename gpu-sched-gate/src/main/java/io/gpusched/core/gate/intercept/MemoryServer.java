package io.gpusched.core.gate.intercept;

import io.gpusched.core.gate.admission.ResizableLease;
import io.gpusched.core.gate.process.Daemons;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Leases at the gates the GPU memory that a command's processes allocate, so that they keep to one
 * limit together and others see what they have. A process asks for a new total on one GPU, and is
 * told what it has now and how much more it could have. The messages are those of account.c.
 */
public final class MemoryServer {
  private static final int REQUEST_BYTES = 32;

  private volatile List<GateClient> clients = List.of();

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
  public void leaseFrom(List<GateClient> current) {
    clients = List.copyOf(current);
  }

  private void serve(SocketChannel process) throws IOException {
    Map<Long, ResizableLease> byOrdinal = new HashMap<>();
    try (process) {
      // The library sends a request whole, and a Unix socket delivers it so.
      for (ByteBuffer request = Clearance.buffer(REQUEST_BYTES);
          process.read(request.clear()) == REQUEST_BYTES; ) {
        long total = request.flip().getLong();
        long ordinal = request.getLong();
        ByteBuffer id = request.slice();
        UUID uuid = new UUID(id.getLong(), id.getLong());
        process.write(answer(byOrdinal, ordinal, clientFor(uuid, ordinal), total));
      }
    } finally {
      byOrdinal.values().forEach(lease -> lease.resize(0));
    }
  }

  /** Where there is no NVML, a GPU's name is not its UUID, and the ordinal has to do. */
  private @Nullable GateClient clientFor(UUID uuid, long ordinal) {
    List<GateClient> all = clients;
    return all.stream()
        .filter(client -> client.gpuId().endsWith(uuid.toString()))
        .findAny()
        .orElse(all.isEmpty() ? null : all.get(Math.floorMod(ordinal, all.size())));
  }

  private static ByteBuffer answer(
      Map<Long, ResizableLease> leases, long ordinal, @Nullable GateClient client, long total) {
    try {
      if (client != null) {
        // A client that lost its place at the gate has been replaced, and its leases are gone.
        ResizableLease lease =
            leases.compute(
                ordinal,
                (same, old) -> old != null && old.isOf(client) ? old : new ResizableLease(client));
        return encode(lease.resize(total), lease.room());
      }
    } catch (GateException | IllegalStateException | InternalError gateIsDamaged) {
      // The process then keeps to the limit by itself.
    }
    return encode(total, Long.MAX_VALUE);
  }

  private static ByteBuffer encode(long leased, long room) {
    return Clearance.buffer(2 * Long.BYTES).putLong(leased).putLong(room).flip();
  }

  private static void start(Task task) {
    Daemons.start(
        "gpu-sched-memory",
        () -> {
          try {
            task.run();
          } catch (IOException processDied) {
            // Its memory has been given back.
          }
        });
  }

  private interface Task {
    void run() throws IOException;
  }
}
