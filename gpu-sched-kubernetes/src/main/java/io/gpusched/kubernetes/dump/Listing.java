package io.gpusched.kubernetes.dump;

import static com.google.common.base.Strings.isNullOrEmpty;

import com.google.common.base.Ascii;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.model.Nodes;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodView;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** The nodes and pods of a dump, as they were read. */
public final class Listing {
  final Map<String, Node> nodes = new LinkedHashMap<>();
  final Map<String, PodView> pods = new LinkedHashMap<>();

  /** The pods that belong to their node: those of a DaemonSet, and a kubelet's own. */
  final Set<PodKey> pinned = new HashSet<>();

  final Set<String> otherKinds = new TreeSet<>();

  /** Why each node that is left out cannot be used. */
  final Map<String, String> unusable = new TreeMap<>();

  private final KubernetesSerialization serialization = new KubernetesSerialization();

  /** Makes an empty listing. */
  public Listing() {}

  /**
   * Takes in one object, and returns it as a node if it is one.
   *
   * @throws IllegalArgumentException if it is not what its kind says, or was there before
   */
  public Optional<Node> add(Map<String, Object> object) {
    String kind = object.getOrDefault("kind", "").toString();
    if (kind.isEmpty()) {
      throw new IllegalArgumentException(
          "this object has no kind. Give kubectl -o yaml or -o json");
    }
    switch (kind) {
      case "Node" -> {
        return add(convert(object, io.fabric8.kubernetes.api.model.Node.class));
      }
      case "Pod" -> add(convert(object, Pod.class));
      default -> otherKinds.add(Ascii.truncate(kind, 80, "..."));
    }
    return Optional.empty();
  }

  /** One node that the scheduler would not use is left out, as the scheduler would leave it. */
  private Optional<Node> add(io.fabric8.kubernetes.api.model.Node object) {
    Node node;
    try {
      node = Nodes.read(object);
    } catch (IllegalArgumentException e) {
      // A fault that is not in an annotation is one of the file, and this throws it again.
      object.getMetadata().setAnnotations(Map.of());
      Nodes.read(object);
      unusable.put(object.getMetadata().getName(), String.valueOf(e.getMessage()));
      return Optional.empty();
    }
    requireNew(nodes.put(node.name(), node), "node " + node.name());
    return Optional.of(node);
  }

  private void add(Pod pod) {
    if (pod.getSpec() == null) {
      throw new IllegalArgumentException("the pod " + pod.getMetadata().getName() + " has no spec");
    }
    PodView view = PodView.of(pod, true);
    requireNew(pods.put(view.key().toString(), view), "pod " + view.key());
    if (pod.getMetadata().getAnnotations().containsKey("kubernetes.io/config.mirror")
        || pod.getMetadata().getOwnerReferences().stream()
            .anyMatch(owner -> "DaemonSet".equals(owner.getKind()))) {
      pinned.add(view.key());
    }
  }

  private <T extends HasMetadata> T convert(Map<String, Object> object, Class<T> type) {
    T converted;
    try {
      converted = serialization.convertValue(object, type);
    } catch (IllegalArgumentException e) {
      if (!(e.getCause() instanceof JacksonException mismatch)) {
        throw e;
      }
      String field =
          mismatch.getPath().stream()
              .map(
                  step ->
                      step.getPropertyName() != null
                          ? step.getPropertyName()
                          : "" + step.getIndex())
              .collect(Collectors.joining("."));
      throw new IllegalArgumentException(
          "this " + type.getSimpleName() + " has a value of the wrong type at " + field, e);
    }
    if (converted.getMetadata() == null || isNullOrEmpty(converted.getMetadata().getName())) {
      throw new IllegalArgumentException("this " + type.getSimpleName() + " has no name");
    }
    return converted;
  }

  private static void requireNew(@Nullable Object earlier, String what) {
    if (earlier != null) {
      throw new IllegalArgumentException("the " + what + " is listed twice");
    }
  }
}
