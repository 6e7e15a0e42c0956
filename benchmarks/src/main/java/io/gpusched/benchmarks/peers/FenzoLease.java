package io.gpusched.benchmarks.peers;

import com.netflix.fenzo.VirtualMachineLease;
import io.gpusched.benchmarks.trace.Machine;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.mesos.Protos;
import org.jspecify.annotations.Nullable;

/** A whole machine, offered to Fenzo. */
final class FenzoLease implements VirtualMachineLease {
  private final Machine machine;
  private final Map<String, Double> scalars;
  private final long offeredAt = System.currentTimeMillis();

  FenzoLease(Machine machine) {
    this.machine = machine;
    this.scalars = Map.of(FenzoRound.GPU, (double) machine.gpus());
  }

  @Override
  public String getId() {
    return machine.name();
  }

  @Override
  public long getOfferedTime() {
    return offeredAt;
  }

  @Override
  public String hostname() {
    return machine.name();
  }

  @Override
  public String getVMID() {
    return machine.name();
  }

  @Override
  public double cpuCores() {
    return machine.cpuMillis() / 1000.0;
  }

  @Override
  public double memoryMB() {
    return (double) machine.memoryMib();
  }

  @Override
  public double networkMbps() {
    return 0;
  }

  @Override
  public double diskMB() {
    return 0;
  }

  @Override
  public List<Range> portRanges() {
    return List.of();
  }

  @Override
  public Protos.@Nullable Offer getOffer() {
    return null;
  }

  @Override
  public Map<String, Protos.Attribute> getAttributeMap() {
    return Collections.emptyMap();
  }

  @Override
  public @Nullable Double getScalarValue(String name) {
    return scalars.get(name);
  }

  @Override
  public Map<String, Double> getScalarValues() {
    return scalars;
  }
}
