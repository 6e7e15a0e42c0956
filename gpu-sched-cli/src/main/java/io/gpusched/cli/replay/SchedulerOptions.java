package io.gpusched.cli.replay;

import io.gpusched.cli.input.PolicyName;
import io.gpusched.cli.input.TimeOption;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.policy.Policy;
import io.gpusched.testkit.Simulation;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that set up the scheduler and its simulated host. */
final class SchedulerOptions {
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
      names = "--grace",
      paramLabel = "TIME",
      converter = TimeOption.class,
      description = "How long a victim takes to stop. Default: 30s.")
  private Duration grace = Duration.ofSeconds(30);

  @Option(
      names = "--reserve-after",
      paramLabel = "TIME",
      converter = TimeOption.class,
      description = "How long a workload heads its queue before it reserves room. Default: 10m.")
  private Duration reserveAfter = Duration.ofMinutes(10);

  Policy policy() {
    return policy;
  }

  List<Policy> otherPolicies() {
    Map<String, Policy> byName = new LinkedHashMap<>();
    Policies.names().stream()
        .map(Policies::named)
        .forEach(other -> byName.put(other.toString(), other));
    byName.remove(policy.toString());
    return List.copyOf(byName.values());
  }

  Optional<String> devicePolicyName() {
    return Optional.ofNullable(devicePolicy).map(Policy::toString);
  }

  Simulation simulation(Scenario scenario, Policy nodePolicy) {
    Schedulers.Builder builder = Schedulers.builder().policy(nodePolicy).reserveAfter(reserveAfter);
    if (devicePolicy != null) {
      builder.devicePolicy(devicePolicy);
    }
    scenario.fitTest().ifPresent(builder::fitTest);
    return Simulation.of(clock -> builder.clock(clock).build()).withGrace(grace);
  }
}
