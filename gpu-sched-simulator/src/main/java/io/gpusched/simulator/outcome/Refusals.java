package io.gpusched.simulator.outcome;

import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Why workloads were refused, grouped by the reason and the GPUs that they asked for. */
public final class Refusals implements ReplayListener {
  /** Refusals of one kind, with the first as an example. */
  public record Group(Reason reason, String asked, int count, String example, String message) {
    private Group plus(Group other) {
      return new Group(reason, asked, count + other.count, example, message);
    }
  }

  private final Map<String, Group> groups = new LinkedHashMap<>();
  private int left;

  /** Records the first {@code most} refusals. Each costs a look at every node. */
  public Refusals(int most) {
    left = most;
  }

  @Override
  public void onRefused(Duration time, Workload workload, Supplier<Explanation> why) {
    if (left > 0) {
      left--;
      Explanation explanation = why.get();
      Group one =
          new Group(explanation.reason(), asked(workload), 1, workload.id(), explanation.message());
      groups.merge(one.reason() + " " + one.asked(), one, Group::plus);
    }
  }

  /** Returns the groups, largest first. */
  public List<Group> groups() {
    return groups.values().stream()
        .sorted(Comparator.comparingInt(Group::count).reversed())
        .toList();
  }

  private static String asked(Workload workload) {
    int replicas = workload.replicas().size();
    String each =
        workload.replicas().get(0).claims().stream()
            .map(
                claim ->
                    claim.isWhole()
                        ? claim.count() + " whole"
                        : claim.count() == 1 ? "a slice" : claim.count() + " slices")
            .reduce((first, second) -> first + " and " + second)
            .orElse("none");
    return replicas == 1 ? each : replicas + " replicas of " + each;
  }
}
