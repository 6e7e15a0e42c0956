package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.gpusched.kubernetes.gangs.Gang;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.kubernetes.objects.Json;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * Keeps a gang's placeholders to the pods that are still to come. Those of a later stage are placed
 * with the first pods, so that the first hold no GPUs for a gang that has no room.
 */
final class Placeholders {
  private final Roster roster;

  Placeholders(Roster roster) {
    this.roster = roster;
  }

  void update(Job job, int minimum, Instant now) {
    Map<String, Gang.Later> later = job.gang().later();
    if (later.isEmpty() && !job.has(member -> !member.isPod())) {
      return;
    }
    boolean runs = job.runs();
    List<Member> first =
        job.select(
            member -> member.isPod() && member.isPending() && member.needs.gang().role().isEmpty());
    Multiset<String> lacking = HashMultiset.create();
    if (runs || !first.isEmpty()) {
      later.forEach((role, pods) -> lacking.add(role, pods.count()));
    }
    int vacant = minimum;
    for (Member pod :
        job.select(
            member ->
                member.isPod()
                    && (member.isLive()
                        || member.isPending()
                        || member.view.state().succeeded()))) {
      lacking.remove(pod.needs.gang().role());
      vacant -= pod.view.state().succeeded() ? 0 : 1;
    }
    for (Member member : job.select(other -> !other.isPod())) {
      Member.Placeholder placeholder = requireNonNull(member.placeholder);
      // Once the first pods run, only room that is held is kept. The others then come as a repair.
      boolean keep =
          runs == member.isLive()
              && !member.isLeaving()
              && now.isBefore(placeholder.expiry())
              && vacant > 0
              && (placeholder.role() == null ? runs : lacking.remove(placeholder.role()));
      if (keep) {
        vacant--;
      } else {
        roster.drop(member);
      }
    }
    if (!runs) {
      lacking.forEachEntry(
          (role, count) ->
              add(first.get(0), role, count, requireNonNull(later.get(role)).template()));
    }
  }

  private static void add(Member first, String role, int count, JsonNode template) {
    PodView view = first.view;
    Needs needs = first.needs.ofPlaceholder();
    if (template.has("spec")) {
      try {
        Pod pod = Json.as(template, Pod.class);
        pod.setMetadata(requireNonNullElse(pod.getMetadata(), new ObjectMeta()));
        pod.getMetadata().setNamespace(view.key().namespace());
        pod.getMetadata().setName(view.key().name());
        view = PodView.of(pod, true);
        needs = first.needs.ofPlaceholder(view.demand());
      } catch (RuntimeException unreadable) {
        // Its tool will fail to create such pods, and say so. Until then the first stands for them.
        view = first.view;
      }
    }
    for (int i = 0; i < count; i++) {
      first.job.members.add(
          new Member(view, needs, first.job, new Member.Placeholder(role, Instant.MAX)));
    }
  }
}
