package io.gpusched.benchmarks.peers;

import com.netflix.fenzo.ConstraintEvaluator;
import com.netflix.fenzo.TaskRequest;
import com.netflix.fenzo.VMTaskFitnessCalculator;
import io.gpusched.benchmarks.trace.Pod;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A pod as Fenzo takes it. */
final class FenzoTask implements TaskRequest {
  private final Pod pod;
  private final Map<String, Double> scalars;
  private @Nullable AssignedResources assigned;

  FenzoTask(Pod pod) {
    this.pod = pod;
    this.scalars = pod.gpus() == 0 ? Map.of() : Map.of(FenzoRound.GPU, (double) pod.gpus());
  }

  @Override
  public String getId() {
    return pod.name();
  }

  @Override
  public String taskGroupName() {
    return "default";
  }

  @Override
  public double getCPUs() {
    return pod.cpuMillis() / 1000.0;
  }

  @Override
  public double getMemory() {
    return (double) pod.memoryMib();
  }

  @Override
  public double getNetworkMbps() {
    return 0;
  }

  @Override
  public double getDisk() {
    return 0;
  }

  @Override
  public int getPorts() {
    return 0;
  }

  @Override
  public Map<String, Double> getScalarRequests() {
    return scalars;
  }

  @Override
  public Map<String, NamedResourceSetRequest> getCustomNamedResources() {
    return Map.of();
  }

  @Override
  public List<? extends ConstraintEvaluator> getHardConstraints() {
    return List.of();
  }

  @Override
  public List<? extends VMTaskFitnessCalculator> getSoftConstraints() {
    return List.of();
  }

  @Override
  public void setAssignedResources(AssignedResources resources) {
    assigned = resources;
  }

  @Override
  public @Nullable AssignedResources getAssignedResources() {
    return assigned;
  }
}
