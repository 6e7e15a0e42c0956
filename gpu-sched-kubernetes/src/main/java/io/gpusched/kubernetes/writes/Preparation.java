package io.gpusched.kubernetes.writes;

import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.devices.DeviceClaim;
import io.gpusched.kubernetes.volumes.UnboundClaim;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What must be written before a pod is bound.
 *
 * @param node null if there is nothing
 * @param grants the allocation that each of its claims without one is to get, by uid
 */
public record Preparation(
    @Nullable Node node,
    List<UnboundClaim.Choice> volumes,
    List<DeviceClaim> claims,
    Map<String, JsonNode> grants) {
  public static final Preparation NONE = new Preparation(null, List.of(), List.of(), Map.of());
}
