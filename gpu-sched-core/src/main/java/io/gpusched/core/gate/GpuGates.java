package io.gpusched.core.gate;

/** Opens priority gates. */
public final class GpuGates {
  private GpuGates() {}
}
