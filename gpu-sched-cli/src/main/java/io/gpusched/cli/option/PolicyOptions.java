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
      description = "How long a workload heads its queue before it reserves room. Default: 10m.")
  private Duration reserveAfter = Duration.ofMinutes(10);

  public Policy policy() {
    return policy;
  }

  public Optional<Policy> devicePolicy() {
    return Optional.ofNullable(devicePolicy);
  }

  public Duration reserveAfter() {
    return reserveAfter;
  }
}
