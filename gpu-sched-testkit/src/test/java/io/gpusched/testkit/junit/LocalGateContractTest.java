package io.gpusched.testkit.junit;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GpuGate;

class LocalGateContractTest extends GpuGateContract {
  @Override
  protected GpuGate newGate(GpuGates.Builder settings) {
    return settings.local();
  }
}
