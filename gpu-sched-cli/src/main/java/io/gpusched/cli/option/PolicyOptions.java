package io.gpusched.cli.option;

import io.gpusched.cluster.Topology;
import io.gpusched.core.Policies;
import io.gpusched.policy.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that every command with a scheduler has. */
public final class PolicyOptions {
  @Option(
      names = "--policy",
      paramLabel = "POLICY",
      converter = PolicyName.class,
      completionCandidates = PolicyName.class,
      description =
          "How nodes and devices are chosen: ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
  private Policy policy = Policies.leastFragmentation();

  @Option(
      names = "--device-policy",
      paramLabel = "POLICY",
      converter = PolicyName.class,
      description = "How a node's devices are chosen, if not as --policy says.")
  private @Nullable Policy devicePolicy;

  @Option(
      names = "--reserve-after",
      paramLabel = "TIME",
      converter = TimeOption.class,
      description = "How long a workload waits before it reserves room. Default: 24h.")
  private @Nullable Duration reserveAfter;

  @Option(
      names = "--half-life",
      paramLabel = "TIME",
      converter = TimeOption.Positive.class,
      description =
          "The time after which past usage counts half towards a fair share. Default: 7d.")
  private @Nullable Duration halfLife;

  @Option(
      names = "--topology",
      split = ",",
      paramLabel = "LABEL",
      description =
          "The node labels that name the network's levels, widest first, such as zone,block,rack. A gang then gets the tightest room that is free.")
  private List<String> levels = new ArrayList<>();

  /** Returns the levels, or throws an {@link IllegalArgumentException} if they make no sense. */
  public Topology topology() {
    return Topology.of(levels.stream().map(String::strip).toList());
  }

  public Policy policy() {
    return policy;
  }

  public Optional<Policy> devicePolicy() {
    return Optional.ofNullable(devicePolicy);
  }

  public Optional<Duration> reserveAfter() {
    return Optional.ofNullable(reserveAfter);
  }

  public Optional<Duration> halfLife() {
    return Optional.ofNullable(halfLife);
  }
}
