package io.gpusched.cli.replay;

import io.gpusched.cli.option.PolicyOptions;
import io.gpusched.cli.option.TimeOption;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.policy.Policy;
import io.gpusched.simulator.Replay;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that set up the scheduler and its simulated host. */
final class SchedulerOptions {
  @Mixin private PolicyOptions policies = new PolicyOptions();

  @Option(
      names = "--grace",
      paramLabel = "TIME",
      converter = TimeOption.class,
      description = "How long a victim takes to stop. Default: 30s.")
  private Duration grace = Duration.ofSeconds(30);

  Policy policy() {
    return policies.policy();
  }

  List<Policy> otherPolicies() {
    Map<String, Policy> byName = new LinkedHashMap<>();
    Policies.names().stream()
        .map(Policies::named)
        .forEach(other -> byName.put(other.toString(), other));
    byName.remove(policy().toString());
    return List.copyOf(byName.values());
  }

  Optional<String> devicePolicyName() {
    return policies.devicePolicy().map(Policy::toString);
  }

  Replay replay(Scenario scenario, Policy nodePolicy) {
    Schedulers.Builder builder =
        Schedulers.builder().policy(nodePolicy).reserveAfter(policies.reserveAfter());
    policies.devicePolicy().ifPresent(builder::devicePolicy);
    scenario.fitTest().ifPresent(builder::fitTest);
    return Replay.of(clock -> builder.clock(clock).build()).withGrace(grace);
  }
}
