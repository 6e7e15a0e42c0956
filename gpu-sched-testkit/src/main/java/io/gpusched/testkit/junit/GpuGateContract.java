package io.gpusched.testkit.junit;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GpuGate;
import org.junit.jupiter.api.Nested;

/**
 * The rules of a {@link GpuGate}, as JUnit 5 tests. The local and the shared gate both pass them.
 * Extend it to check a shared gate where you will deploy it, such as on a container's volume.
 *
 * <p>It takes a few seconds. Tests may be added.
 */
public abstract class GpuGateContract {
  /** For subclasses. */
  protected GpuGateContract() {}

  /**
   * Returns a gate with these settings and no clients, for a GPU that no earlier call in this test
   * has used. The suite closes it.
   */
  protected abstract GpuGate newGate(GpuGates.Builder settings);

  @Nested
  final class Priority extends GatePriorityRules {
    Priority() {
      super(GpuGateContract.this::newGate);
    }
  }

  @Nested
  final class Waiting extends GateWaitingRules {
    Waiting() {
      super(GpuGateContract.this::newGate);
    }
  }

  @Nested
  final class Limits extends GateLimitRules {
    Limits() {
      super(GpuGateContract.this::newGate);
    }
  }

  @Nested
  final class SeveralGpus extends GateGroupRules {
    SeveralGpus() {
      super(GpuGateContract.this::newGate);
    }
  }
}
