package io.gpusched.benchmarks.gate;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** An uncontended acquire and close, beside a semaphore's acquire and release. */
@State(Scope.Thread)
public class FastPath {
  private final Semaphore semaphore = new Semaphore(1);

  /** A client of a gate that also has an idle client of higher priority, as most gates do. */
  @State(Scope.Thread)
  @SuppressWarnings("NullAway.Init") // JMH sets the parameter and then calls open.
  public static class AtGate {
    @Param({"local", "shared", "sharedWithLimit", "sharedWithShare"})
    public String kind;

    private Scratch scratch;
    private GpuGate gate;
    private GateClient client;

    @Setup
    public void open() throws IOException, InterruptedException {
      scratch = new Scratch();
      GpuGates.Builder settings = GpuGates.builder();
      if (kind.equals("sharedWithLimit")) {
        settings.permitLimit(2);
      }
      gate = kind.equals("local") ? settings.local() : settings.shared(scratch.path(), "0");
      gate.client("online").priority(10).open().acquire().close();
      client = gate.client("batch").computeShare(kind.equals("sharedWithShare") ? 0.3 : 1).open();
    }

    @TearDown
    public void close() throws IOException {
      gate.close();
      scratch.close();
    }
  }

  @Benchmark
  public void semaphore() throws InterruptedException {
    semaphore.acquire();
    semaphore.release();
  }

  /** Returns the permit so that its allocation is not optimized away. */
  @Benchmark
  public Permit gate(AtGate state) throws InterruptedException {
    Permit permit = state.client.acquire();
    permit.close();
    return permit;
  }
}
