package io.gpusched.kubernetes.volumes;

import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.model.NodeRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A volume claim that waits for its first consumer.
 *
 * @param candidates the free volumes that suit it, smallest first
 * @param provisionable the nodes for which a new volume can be made, or null if there are none
 */
public record UnboundClaim(
    String namespace,
    String name,
    String uid,
    long bytes,
    List<Candidate> candidates,
    @Nullable NodeRules provisionable) {
  /** A volume, and the nodes that can reach it. */
  public record Candidate(String name, NodeRules nodes) {}

  /** What a claim gets: this volume, or a new one if that is "". */
  public record Choice(UnboundClaim claim, String volume) {}

  /**
   * Returns what each claim gets on a node, or null if one gets nothing.
   *
   * @param taken the volumes that are promised, each with the uid of its claim. It gets these too
   */
  public static @Nullable List<Choice> choose(
      List<UnboundClaim> claims, Node node, Map<String, String> taken) {
    List<Choice> choices = new ArrayList<>();
    for (UnboundClaim claim : claims) {
      boolean promised = !claim.candidates.isEmpty() && taken.containsValue(claim.uid);
      String volume =
          claim.candidates.stream()
              .filter(
                  free ->
                      promised
                          ? claim.uid.equals(taken.get(free.name))
                          : !taken.containsKey(free.name))
              .filter(free -> free.nodes.test(node))
              .map(Candidate::name)
              .findFirst()
              .orElse("");
      if (!volume.isEmpty()) {
        taken.put(volume, claim.uid);
      } else if (promised || claim.provisionable == null || !claim.provisionable.test(node)) {
        return null;
      }
      choices.add(new Choice(claim, volume));
    }
    return choices;
  }
}
