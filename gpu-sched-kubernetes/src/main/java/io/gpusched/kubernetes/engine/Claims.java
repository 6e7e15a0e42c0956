package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.devices.Allocator;
import io.gpusched.kubernetes.devices.Device;
import io.gpusched.kubernetes.devices.DeviceClaim;
import io.gpusched.kubernetes.devices.Inventory;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.volumes.UnboundClaim;
import io.gpusched.kubernetes.writes.Preparation;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Chooses the volumes and devices that a pod's claims get on a node. The library books a pod's GPUs
 * by number and kind, and knows nothing of selectors, so the last word on which are free is here.
 */
final class Claims {
  /** A member, and the node that it has or is being given. */
  record Seat(Member member, Node node) {}

  private final Inventory inventory;
  private final Supplier<Roster> roster;

  /** The volumes that bindings under way are taking, each with the uid of its claim. */
  private final Map<String, String> promised = new HashMap<>();

  private boolean freed;

  Claims(Inventory inventory, Supplier<Roster> roster) {
    this.inventory = inventory;
    this.roster = roster;
  }

  /** Returns whether a pod has a claim that is yet to get its volume or devices. */
  static boolean hasOpen(Needs pod) {
    return !pod.volumes().isEmpty() || hasOpenDevices(pod);
  }

  private static boolean hasOpenDevices(Needs pod) {
    return !pod.devices().claims().stream().allMatch(DeviceClaim::isAllocated);
  }

  /**
   * Takes note of a change to a resource claim. The room of one that a pod holds is freed with the
   * pod.
   */
  void changed(JsonNode old, JsonNode now) {
    DeviceClaim before = DeviceClaim.asItStands(old);
    freed |=
        before.isAllocated()
            && !DeviceClaim.asItStands(now).isAllocated()
            && holdersOf(before).isEmpty();
  }

  /** Returns whether a volume or a device has been freed in a way that the library has not seen. */
  boolean takeFreed() {
    boolean any = freed;
    freed = false;
    return any;
  }

  /**
   * Returns whether a pod's claims can be met on a node.
   *
   * @param neighbors those that the node would hold besides
   * @param recent those, on any node, that have been placed but not yet launched
   */
  boolean fit(Needs pod, Node node, List<Seat> neighbors, List<Seat> recent) {
    Map<String, String> taken = new HashMap<>(promised);
    if (pod.volumes().stream().anyMatch(claim -> !claim.candidates().isEmpty())) {
      recent.forEach(other -> UnboundClaim.choose(other.member.needs.volumes(), other.node, taken));
    }
    return UnboundClaim.choose(pod.volumes(), node, taken) != null
        && (!hasOpenDevices(pod)
            || (recent.stream()
                    .noneMatch(
                        other ->
                            !other.node.name().equals(node.name())
                                && sharesOpenClaim(pod, other.member.needs))
                && allocate(pod, node, Lists.transform(neighbors, Seat::member), true, List.of())
                    != null));
  }

  private static boolean sharesOpenClaim(Needs pod, Needs other) {
    return pod.devices().claims().stream()
        .anyMatch(
            claim ->
                !claim.isAllocated()
                    && other.devices().claims().stream()
                        .anyMatch(its -> its.uid().equals(claim.uid())));
  }

  /**
   * Promises a pod its volumes and devices, and returns what is to be written, or null if they are
   * gone.
   */
  @Nullable Preparation grant(Member pod, Node node, List<String> chosenGpus) {
    if (pod.needs.volumes().isEmpty() && pod.needs.devices().claims().isEmpty()) {
      return Preparation.NONE;
    }
    Map<String, String> taken = new HashMap<>(promised);
    List<UnboundClaim.Choice> volumes = UnboundClaim.choose(pod.needs.volumes(), node, taken);
    Map<String, JsonNode> grants =
        allocate(pod.needs, node, List.copyOf(roster.get().on(node.name())), false, chosenGpus);
    if (volumes == null || grants == null) {
      return null;
    }
    promised.putAll(taken);
    pod.grants = grants;
    return new Preparation(node, volumes, pod.needs.devices().claims(), grants);
  }

  /** Ends the promises of a binding that is over. */
  void settle(Preparation preparation, boolean bound) {
    preparation.volumes().forEach(choice -> promised.remove(choice.volume()));
    freed |= !bound && !preparation.equals(Preparation.NONE);
  }

  /**
   * Returns an allocation for each open claim of a pod, by uid.
   *
   * @param others the members that count as being on the node. The devices of those that are not
   *     are free
   * @param makesRoom whether others whose claims are open choose first
   */
  private @Nullable Map<String, JsonNode> allocate(
      Needs pod, Node node, List<Member> others, boolean makesRoom, List<String> preferred) {
    Map<String, JsonNode> known = new HashMap<>();
    others.forEach(other -> known.putAll(other.grants));
    for (String pool : inventory.poolsOn(node.name())) {
      for (JsonNode object : roster.get().objects.peek().select(Kind.DEVICE_CLAIM, pool)) {
        DeviceClaim claim = DeviceClaim.asItStands(object);
        List<Member> holders = holdersOf(claim);
        if (holders.isEmpty()
            || claim.consumers().stream().anyMatch(this::isUnknownOrPending)
            || !Collections.disjoint(holders, others)) {
          known.put(claim.uid(), claim.allocation());
        }
      }
    }
    for (Member other : makesRoom ? others : List.<Member>of()) {
      if (other.isPending() && hasOpenDevices(other.needs)) {
        known.putAll(requireNonNullElse(allocate(other.needs, node, known, List.of()), Map.of()));
      }
    }
    return allocate(pod, node, known, preferred);
  }

  /** A claim that has an allocation on this node already, through another pod, keeps it. */
  private @Nullable Map<String, JsonNode> allocate(
      Needs pod, Node node, Map<String, JsonNode> known, List<String> preferred) {
    Set<String> taken =
        known.values().stream()
            .flatMap(allocation -> DeviceClaim.devicesIn(allocation).stream())
            .collect(Collectors.toSet());
    List<Device> free =
        inventory.on(node.name()).stream()
            .filter(device -> !taken.contains(device.id()))
            .sorted(Comparator.comparing(device -> !preferred.contains(device.id())))
            .toList();
    Map<Boolean, List<DeviceClaim>> shared =
        pod.devices().claims().stream()
            .filter(claim -> !claim.isAllocated())
            .collect(Collectors.partitioningBy(claim -> known.containsKey(claim.uid())));
    Map<String, JsonNode> fresh =
        Allocator.allocate(requireNonNull(shared.get(false)), free, node.name());
    if (fresh == null) {
      return null;
    }
    Map<String, JsonNode> all = new HashMap<>(fresh);
    requireNonNull(shared.get(true)).forEach(claim -> all.put(claim.uid(), known.get(claim.uid())));
    return all;
  }

  private boolean isUnknownOrPending(String uid) {
    Member pod = roster.get().pod(uid);
    return pod == null || (pod.placement() == null && !pod.hasEnded());
  }

  private List<Member> holdersOf(DeviceClaim claim) {
    return claim.consumers().stream()
        .flatMap(uid -> Stream.ofNullable(roster.get().pod(uid)))
        .filter(pod -> pod.placement() != null)
        .toList();
  }
}
