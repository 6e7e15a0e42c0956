package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.ifGiven;
import static io.gpusched.io.json.Fields.unless;
import static java.util.Objects.requireNonNullElse;

import io.gpusched.check.Checks;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodePolicy;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The JSON form of a {@link Workload}. */
record WorkloadForm(
    String id,
    String queue,
    @Nullable String user,
    int priority,
    @Nullable Boolean preemptible,
    @Nullable Boolean mayPreempt,
    boolean preemptedBefore,
    boolean movable,
    @Nullable Duration timeLimit,
    List<Group> replicas,
    @Nullable Constraints constraints,
    @Nullable String nodePolicy,
    @Nullable String devicePolicy,
    Map<String, String> labels) {
  /** Equal replicas, which are elastic if they have a {@code min}. */
  record Group(Integer count, @Nullable Integer min, @Nullable Integer step, Request request) {}

  static WorkloadForm of(Workload work, NamedCode code) {
    return Checks.about(
        "workload " + work.id(),
        () -> {
          // The constraints are written later, when it is no longer known whose they are.
          code.nameOf(work.constraints().nodeFilter(), "nodeFilter");
          return new WorkloadForm(
              work.id(),
              work.queue(),
              work.user().orElse(null),
              work.priority(),
              unless(work.isPreemptible(), true),
              unless(work.mayPreempt(), true),
              work.wasPreemptedBefore(),
              work.isMovable(),
              work.timeLimit().orElse(null),
              work.replicaGroups().stream()
                  .map(
                      group ->
                          new Group(
                              group.count(),
                              unless(group.min(), group.count()),
                              unless(group.step(), 1),
                              group.request()))
                  .toList(),
              unless(work.constraints(), Constraints.none()),
              code.nameOf(work.nodePolicy(), "nodePolicy"),
              code.nameOf(work.devicePolicy(), "devicePolicy"),
              work.labels());
        });
  }

  Workload value(NamedCode code) {
    Workload.Builder work =
        Workload.builder(id)
            .queue(queue)
            .priority(priority)
            .preemptedBefore(preemptedBefore)
            .movable(movable);
    for (Group group : replicas) {
      work.elasticReplicas(
          requireNonNullElse(group.min, group.count),
          group.count,
          requireNonNullElse(group.step, 1),
          group.request);
    }
    labels.forEach(work::label);
    ifGiven(user, work::user);
    ifGiven(preemptible, work::preemptible);
    ifGiven(mayPreempt, work::mayPreempt);
    ifGiven(timeLimit, work::timeLimit);
    ifGiven(constraints, work::constraints);
    ifGiven(nodePolicy, name -> work.nodePolicy(code.get(name, "nodePolicy", NodePolicy.class)));
    ifGiven(
        devicePolicy,
        name -> work.devicePolicy(code.get(name, "devicePolicy", DevicePolicy.class)));
    return work.build();
  }
}
