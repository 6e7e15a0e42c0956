package io.gpusched.cli.option;

import io.gpusched.core.Policies;
import io.gpusched.policy.Policy;
import java.time.Duration;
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
