package io.gpusched.cli.replay;

import io.gpusched.check.Spelling;
import io.gpusched.cli.option.PolicyOptions;
import io.gpusched.cli.option.TimeOption;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.io.BadInputException;
import io.gpusched.io.text.Names;
import io.gpusched.policy.Policy;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.simulator.Replay;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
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

  @Option(
      names = "--no-preemption",
      description = "Never preempt, for priority, guarantees or reservations.")
  private boolean noPreemption;

  @Option(
      names = "--checkpoint-every",
      paramLabel = "TIME",
      converter = TimeOption.Positive.class,
      description =
          "How often a running job saves its work, which a victim then keeps. Default: never.")
  private @Nullable Duration checkpointEvery;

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

  /**
   * Refuses levels and preferences that the trace's cluster does not have, before any is replayed.
   */
  void check(ClusterTrace trace) {
    try {
      List<String> labels =
          trace.nodes().stream()
              .flatMap(node -> node.labels().keySet().stream())
              .distinct()
              .sorted()
              .toList();
      policies.topology().levels().forEach(level -> requireLabel("--topology", level, labels));
      for (TraceJob job :
          policies.topology().levels().isEmpty() ? List.<TraceJob>of() : trace.jobs()) {
        job.workload()
            .constraints()
            .sameLabel()
            .ifPresent(
                label ->
                    requireLabel("same_label of workload " + job.workload().id(), label, labels));
      }
      Scheduler empty = Schedulers.builder().topology(policies.topology()).build();
      trace.jobs().stream()
          .map(TraceJob::workload)
          .filter(workload -> workload.constraints().preferLabel().isPresent())
          .forEach(empty::submit);
    } catch (IllegalArgumentException e) {
      throw new BadInputException(e.getMessage() + ". The levels are given with --topology");
    }
  }

  private static void requireLabel(String setting, String label, List<String> labels) {
    if (!labels.contains(label)) {
      throw new BadInputException(
          setting
              + " names "
              + Names.quote(label)
              + ", but no node has that label."
              + (labels.isEmpty()
                  ? ""
                  : " The nearest is " + Names.quote(Spelling.nearest(label, labels))));
    }
  }

  Replay replay(Scenario scenario, Policy nodePolicy) {
    Schedulers.Builder builder =
        Schedulers.builder()
            .policy(nodePolicy)
            .topology(policies.topology())
            .preemption(!noPreemption);
    policies.reserveAfter().ifPresent(builder::reserveAfter);
    policies.halfLife().ifPresent(builder::halfLife);
    policies.devicePolicy().ifPresent(builder::devicePolicy);
    scenario.fitTest().ifPresent(builder::fitTest);
    Replay replay = Replay.of(clock -> builder.clock(clock).build()).withGrace(grace);
    return checkpointEvery == null ? replay : replay.withCheckpoints(checkpointEvery);
  }
}
