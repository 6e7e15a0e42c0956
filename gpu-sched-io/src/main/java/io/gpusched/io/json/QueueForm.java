package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.ifGiven;
import static io.gpusched.io.json.Fields.quantities;
import static io.gpusched.io.json.Fields.unless;

import io.gpusched.queue.QueueSpec;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The JSON form of a {@link QueueSpec}. */
record QueueForm(
    String name,
    Map<String, String> guaranteed,
    Map<String, String> max,
    Map<String, String> maxPerUser,
    @Nullable Double weight,
    QueueSpec.@Nullable Reclaim reclaim,
    @Nullable Boolean provisional,
    boolean fence,
    @Nullable Duration preemptionDelay,
    @Nullable Duration minRuntime,
    List<QueueSpec> children) {
  static QueueForm of(QueueSpec queue) {
    return new QueueForm(
        queue.name(),
        quantities(queue.guaranteed().asMap()),
        quantities(queue.max().asMap()),
        quantities(queue.maxPerUser().asMap()),
        unless(queue.weight(), 1.0),
        unless(queue.reclaim(), QueueSpec.Reclaim.GUARANTEES),
        queue.provisional().orElse(null),
        queue.isFence(),
        queue.preemptionDelay().orElse(null),
        queue.minRuntime().orElse(null),
        queue.children());
  }

  QueueSpec value() {
    QueueSpec.Builder queue =
        QueueSpec.builder(name)
            .guaranteed(Resources.parse(guaranteed))
            .max(Limits.parse(max))
            .maxPerUser(Limits.parse(maxPerUser))
            .fence(fence)
            .children(children);
    ifGiven(weight, queue::weight);
    ifGiven(reclaim, queue::reclaim);
    ifGiven(provisional, queue::provisional);
    ifGiven(preemptionDelay, queue::preemptionDelay);
    ifGiven(minRuntime, queue::minRuntime);
    return queue.build();
  }
}
