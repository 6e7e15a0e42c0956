package io.gpusched.examples.planner;

import io.gpusched.cluster.Node;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** All that an existing scheduler needs to use the planner: its types in, and its types out. */
final class EvictionAdvisor {
  /** Evict these jobs, then start on this host; or why the job must wait. */
  record Advice(BatchJob job, Optional<String> host, List<BatchJob> evict, String whyNot) {}

  private static final String TEAM = "team";

  private final PreemptionPlanner planner =
      PreemptionPlanners.builder().victimVeto(EvictionAdvisor::hitsATeamTwice).build();

  /** Returns advice for each waiting job in turn. No two are promised the same room. */
  List<Advice> advise(
      Map<String, Integer> gpusByHost,
      List<BatchJob.Running> running,
      List<BatchJob> waiting,
      Instant now) {
    ClusterSnapshot.Builder cluster = ClusterSnapshot.builder(now);
    gpusByHost.forEach((host, gpus) -> cluster.node(Node.builder(host).gpus(gpus).build()));
    Map<String, BatchJob> byName = new HashMap<>();
    for (BatchJob.Running run : running) {
      byName.put(run.job().name(), run.job());
      cluster.allocation(Allocation.of(workload(run.job()), run.host(), run.since()));
    }

    ClusterSnapshot snapshot = cluster.build();
    List<Advice> advice = new ArrayList<>();
    for (BatchJob job : waiting) {
      byName.put(job.name(), job);
      Plan plan = planner.plan(snapshot, workload(job));
      snapshot = snapshot.with(plan);
      advice.add(
          new Advice(
              job,
              plan.assignments().stream().map(Assignment::node).findFirst(),
              plan.victims().stream().map(victim -> byName.get(victim.workload().id())).toList(),
              plan.whyNot().map(Explanation::message).orElse("")));
    }
    return advice;
  }

  private static Workload workload(BatchJob job) {
    return Workload.builder(job.name())
        .priority(job.priority())
        .replica(Request.gpus(job.gpus()))
        .label(TEAM, job.team())
        .build();
  }

  /** The host's disruption budget: a team loses at most one job at a time. */
  private static boolean hitsATeamTwice(VictimVeto.Context context) {
    Set<String> teams = new HashSet<>();
    context.alreadyStopping().forEach(stopping -> teams.add(team(stopping)));
    return !context.victims().stream().allMatch(victim -> teams.add(team(victim)));
  }

  private static String team(Allocation allocation) {
    return allocation.workload().labels().getOrDefault(TEAM, "");
  }
}
