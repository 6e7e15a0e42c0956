package io.gpusched.testkit.junit;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GpuGate;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class SharedGateContractTest extends GpuGateContract {
  @TempDir Path directory;

  private int gpus;

  @Override
  protected GpuGate newGate(GpuGates.Builder settings) {
    return settings.shared(directory, Integer.toString(gpus++));
  }
}
