package io.gpusched.kubernetes.needs;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.CacheBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.kubernetes.devices.Devices;
import io.gpusched.kubernetes.devices.Inventory;
import io.gpusched.kubernetes.gangs.Gang;
import io.gpusched.kubernetes.gangs.Gangs;
import io.gpusched.kubernetes.model.Demand;
import io.gpusched.kubernetes.model.Holding;
import io.gpusched.kubernetes.model.Marks;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.NvidiaUnits;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.model.Standing;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import io.gpusched.kubernetes.volumes.Volumes;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Works out the {@link Needs} of pods. Not thread-safe. */
public final class Resolver {
  private final Topology topology;
  private final Inventory inventory;

  /**
   * The nodes whose {@code nvidia.com/gpu} counts parts of cards, and which rules admit any of
   * them.
   */
  private final Map<String, Node> split = new HashMap<>();

  private final Map<NodeRules, Boolean> admitsSplit =
      CacheBuilder.newBuilder().maximumSize(10_000).<NodeRules, Boolean>build().asMap();
  private QueueTree queues = QueueTree.automatic();

  public Resolver(Topology topology, Inventory inventory) {
    this.topology = topology;
    this.inventory = inventory;
  }

  /**
   * Takes in a node or, given null, its removal. Returns whether any pod's needs may have changed.
   */
  public boolean putNode(String name, @Nullable Node node) {
    Node old =
        node != null && NvidiaUnits.splitsCards(node) ? split.put(name, node) : split.remove(name);
    if (old == null && !split.containsKey(name)) {
      return false;
    }
    Map<NodeRules, Boolean> before = Map.copyOf(admitsSplit);
    admitsSplit.clear();
    return before.isEmpty()
        || before.entrySet().stream()
            .anyMatch(rules -> admitsSplit(rules.getKey()) != rules.getValue());
  }

  public void setQueues(QueueTree queues) {
    this.queues = queues;
  }

  /**
   * Returns a pod's needs.
   *
   * @param node where it is or is being bound, or "" if it is yet to be placed
   */
  public Needs of(PodView pod, String node, Lookup objects) {
    Demand demand = pod.demand();
    boolean waits = node.isEmpty() && !pod.state().finished();
    List<String> obstacles = new ArrayList<>(demand.obstacles());
    Gang gang =
        pod.ours()
            ? Gangs.of(demand.marks(), pod.key().namespace(), objects, obstacles::add)
            : Gang.NONE;
    if (gang.size() > 1 && Gangs.isJob(demand.marks().owner())) {
      // The gang's minimum depends on how many of the Job's pods have succeeded.
      objects.get(Kind.JOB, pod.key().namespace(), demand.marks().owner().name());
    }
    Volumes bare = new Volumes(demand.rules(), List.of());
    Volumes volumes = waits ? attempt(() -> Volumes.of(pod, objects), bare, obstacles) : bare;
    Request request = requestOf(demand, node);
    Needs needs =
        new Needs(
            gang,
            pod.ours()
                ? attempt(() -> standingOf(pod, gang, objects), demand.standing(), obstacles)
                : demand.standing(),
            pod.ours()
                ? Optional.of(demand.marks().get("gpu-sched.io/user"))
                    .filter(user -> !user.isEmpty())
                    .orElse(pod.key().namespace())
                : "",
            attempt(
                () -> Layouts.of(demand.marks(), gang, topology), Constraints.none(), obstacles),
            demand.presence().resolved(objects),
            demand.podRules().resolved(objects),
            volumes.unbound(),
            attempt(
                () -> Devices.of(pod, waits, request, volumes.rules(), inventory, objects),
                new Devices(List.of(), volumes.rules(), Holding.of(request), false),
                obstacles),
            Map.of(),
            List.copyOf(obstacles));
    if (gang.later().isEmpty()) {
      return needs;
    }
    // Later pods have volumes and claims of their own, so those of this one must not narrow them.
    Needs alike = needs.ofPlaceholder(demand.rules());
    Map<String, Needs> later = new HashMap<>();
    gang.later()
        .forEach(
            (role, pods) ->
                later.put(
                    role,
                    attempt(
                        () -> ofTemplate(pods.template(), pod.key(), alike, objects),
                        alike,
                        obstacles)));
    return needs.withLater(later, List.copyOf(obstacles));
  }

  /**
   * Returns the needs of the pods that will be made from a template. With none, they are like the
   * first.
   */
  private Needs ofTemplate(JsonNode template, PodKey first, Needs needs, Lookup objects) {
    if (!template.has("spec")) {
      return needs;
    }
    Pod pod = Json.as(template, Pod.class);
    pod.setMetadata(requireNonNullElse(pod.getMetadata(), new ObjectMeta()));
    pod.getMetadata().setNamespace(first.namespace());
    pod.getMetadata().setName(first.name());
    pod.getSpec().setResourceClaims(List.of());
    Demand demand = PodView.of(pod, true).demand();
    checkArgument(
        demand.obstacles().isEmpty(),
        "A later pod of its gang cannot be placed. %s",
        String.join(" ", demand.obstacles()));
    Request.Builder request = requestOf(demand, "").toBuilder();
    for (JsonNode claim : template.at("/spec/resourceClaims")) {
      String name = Json.text(claim, "resourceClaimTemplateName");
      if (!name.isEmpty()) {
        Devices.ofTemplate(
                objects.require(Kind.CLAIM_TEMPLATE, first.namespace(), name), inventory, objects)
            .forEach(request::claim);
      }
    }
    return needs.ofPlaceholder(demand, request.build());
  }

  /**
   * Whole GPUs pack better and are placed faster, so a pod asks for those unless it may get a part.
   */
  private Request requestOf(Demand demand, String node) {
    boolean mayGetAPart =
        !split.isEmpty() && (split.containsKey(node) || admitsSplit(demand.rules()));
    return mayGetAPart ? demand.resources().onDevicesOfAnySize() : demand.resources().request();
  }

  private boolean admitsSplit(NodeRules rules) {
    return admitsSplit.computeIfAbsent(rules, absent -> split.values().stream().anyMatch(rules));
  }

  /**
   * A pod with no label of ours goes to the queue of its namespace, or else to one that its tool
   * names.
   */
  private Standing standingOf(PodView pod, Gang gang, Lookup objects) {
    Marks marks = pod.demand().marks();
    Standing own = pod.demand().standing();
    if (!marks.get(Standing.QUEUE_LABEL).isEmpty()) {
      return own;
    }
    String namespace = pod.key().namespace();
    String ofNamespace =
        Json.text(
            objects.get(Kind.NAMESPACE, "", namespace).at("/metadata/labels"),
            Standing.QUEUE_LABEL);
    if (!ofNamespace.isEmpty()) {
      return own.inQueue(Standing.queue(ofNamespace));
    }
    return Stream.of(
            gang.queue(),
            marks.get("kueue.x-k8s.io/queue-name", "yunikorn.apache.org/queue"),
            namespace)
        .filter(this::isLeaf)
        .findFirst()
        .map(queue -> own.inQueue(QueueTree.normalize(queue)))
        .orElse(own);
  }

  private boolean isLeaf(String path) {
    try {
      return !path.isEmpty() && !queues.isAutomatic() && queues.accepts(path);
    } catch (IllegalArgumentException noPath) {
      return false;
    }
  }

  /**
   * One pod or object that cannot be read must not stop the others, so any fault becomes its
   * obstacle.
   */
  private static <T> T attempt(Supplier<T> reading, T otherwise, List<String> obstacles) {
    try {
      return reading.get();
    } catch (RuntimeException e) {
      obstacles.add(
          e instanceof IllegalArgumentException
              ? String.valueOf(e.getMessage())
              : "It cannot be read: " + e);
      return otherwise;
    }
  }
}
