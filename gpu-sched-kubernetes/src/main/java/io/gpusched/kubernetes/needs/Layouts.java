package io.gpusched.kubernetes.needs;

import static com.google.common.base.Preconditions.checkArgument;

import io.gpusched.cluster.Topology;
import io.gpusched.kubernetes.gangs.Gang;
import io.gpusched.kubernetes.model.Marks;
import io.gpusched.workload.Constraints;
import java.text.ParseException;
import java.time.Duration;
import java.util.stream.Stream;

/** Reads what a pod asks of its gang's place as a whole. */
final class Layouts {
  private static final String PREFER_WAIT = "gpu-sched.io/prefer-wait";

  private Layouts() {}

  /** Throws an {@link IllegalArgumentException} for a value that makes no sense. */
  static Constraints of(Marks marks, Gang gang, Topology topology) {
    Constraints.Builder layout =
        Constraints.builder()
            .mixedModels(marks.flag("gpu-sched.io/mixed-models", false))
            .sameNuma(marks.flag("gpu-sched.io/same-numa", false));
    Stream.of(
            marks.get("gpu-sched.io/same-label", "kueue.x-k8s.io/podset-required-topology"),
            gang.sameLabel())
        .filter(label -> !label.isEmpty())
        .findFirst()
        .ifPresent(layout::sameLabel);
    String preferred = marks.get("gpu-sched.io/prefer-label");
    String ofKueue = marks.get("kueue.x-k8s.io/podset-preferred-topology");
    checkArgument(
        !preferred.isEmpty() || marks.get(PREFER_WAIT).isEmpty(),
        "%s needs gpu-sched.io/prefer-label.",
        PREFER_WAIT);
    if (!preferred.isEmpty()) {
      layout.preferLabel(preferred, wait(marks.get(PREFER_WAIT)));
    } else if (topology.levels().contains(ofKueue)) {
      layout.preferLabel(ofKueue);
    }
    return layout.build();
  }

  private static Duration wait(String text) {
    try {
      return text.isEmpty()
          ? Duration.ZERO
          : io.fabric8.kubernetes.api.model.Duration.parse(text).getDuration();
    } catch (ParseException | ArithmeticException e) {
      throw new IllegalArgumentException(
          "%s must be a time such as 30m, but is '%s'.".formatted(PREFER_WAIT, text), e);
    }
  }
}
