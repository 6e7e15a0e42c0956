package io.gpusched.kubernetes.model;

import com.google.common.primitives.Ints;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.gpusched.request.ContainerRequest;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.GpuMapping;
import io.gpusched.request.PodRequest;
import io.gpusched.request.Request;
import io.gpusched.resource.Quantities;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A pod's effective request, which includes one of its node's {@code pods}.
 *
 * @param containers the init containers, then the app containers
 * @param wantsSlices whether it asks for parts of NVIDIA GPUs, which only HAMi can hand out
 */
public record PodResources(Request request, List<ContainerGpus> containers, boolean wantsSlices) {
  private static final String PODS = "pods";
  private static final GpuMapping GPUS = GpuMapping.standard();

  /** Stands for a pod whose request cannot be read. */
  public static final PodResources UNKNOWN =
      new PodResources(Request.builder().resource(PODS, "1").build(), List.of(), false);

  /**
   * One container.
   *
   * @param nvidiaClaim the place of its claim on NVIDIA GPUs in the request, or -1
   */
  public record ContainerGpus(GpuClaim.Stage stage, int nvidiaClaim) {}

  /**
   * Reads a pod's request.
   *
   * @param faults is told of amounts that make no sense, which are then read as nearly as can be
   * @throws IllegalArgumentException if an amount is out of range
   */
  static PodResources of(PodSpec spec, PodStatus status, Consumer<String> faults) {
    Reading reading = new Reading(status, faults);
    for (Container init : spec.getInitContainers()) {
      if (isSidecar(init)) {
        reading.pod.sidecar(reading.add(init, GpuClaim.Stage.SIDECAR));
      } else {
        reading.pod.initContainer(reading.add(init, GpuClaim.Stage.INIT));
      }
    }
    for (Container app : spec.getContainers()) {
      reading.pod.container(reading.add(app, GpuClaim.Stage.MAIN));
    }
    if (spec.getResources() != null) {
      each(spec.getResources().getRequests(), reading.pod::podRequest);
      each(spec.getResources().getLimits(), reading.pod::podLimit);
    }
    each(spec.getOverhead(), reading.pod::overhead);
    Request request = reading.pod.overhead(PODS, "1").build().toRequest(GpuMapping.none());
    return new PodResources(request, List.copyOf(reading.containers), reading.wantsSlices);
  }

  /** Returns its request where {@code nvidia.com/gpu} may stand for a part of a card. */
  public Request onDevicesOfAnySize() {
    Request.Builder any = Request.builder().resources(request.resources());
    for (GpuClaim claim : request.claims()) {
      boolean counted = claim.isWhole() && claim.vendor().equals(Optional.of(NvidiaUnits.VENDOR));
      any.claim(
          counted
              ? NvidiaUnits.claim(Hami.GPU, claim.count()).toBuilder().stage(claim.stage()).build()
              : claim);
    }
    return any.build();
  }

  static boolean isSidecar(Container init) {
    return "Always".equals(init.getRestartPolicy());
  }

  private static void each(Map<String, Quantity> amounts, BiConsumer<String, String> action) {
    amounts.forEach((name, amount) -> action.accept(name, amount.toString()));
  }

  private static final class Reading {
    final PodRequest.Builder pod = PodRequest.builder();
    final List<ContainerGpus> containers = new ArrayList<>();
    final PodStatus status;
    final Consumer<String> faults;
    boolean wantsSlices;
    int claims;

    Reading(PodStatus status, Consumer<String> faults) {
      this.faults = faults;
      this.status = status;
    }

    ContainerRequest add(Container container, GpuClaim.Stage stage) {
      Map<String, String> amounts = amounts(container);
      ContainerRequest.Builder request = ContainerRequest.builder();
      amounts.forEach(
          (name, amount) -> {
            if (!Hami.isParameter(name)) {
              request.request(name, amount);
            }
          });
      int nvidiaClaim = -1;
      for (Map.Entry<String, GpuClaim> unit : GPUS.asMap().entrySet()) {
        String amount = amounts.get(unit.getKey());
        int count = amount == null ? 0 : Ints.saturatedCast(Quantities.parse(amount));
        boolean nvidia = unit.getKey().equals(Hami.GPU);
        GpuClaim slices = nvidia ? Hami.slices(amounts, count, faults) : null;
        wantsSlices |= slices != null;
        if (count > 0) {
          request.claim(slices != null ? slices : unit.getValue().toBuilder().count(count).build());
          nvidiaClaim = nvidia ? claims : nvidiaClaim;
          claims++;
        }
      }
      for (Map.Entry<String, String> amount : amounts.entrySet()) {
        int count =
            NvidiaUnits.isPart(amount.getKey())
                ? Ints.saturatedCast(Quantities.parse(amount.getValue()))
                : 0;
        if (count > 0) {
          request.claim(NvidiaUnits.claim(amount.getKey(), count));
          claims++;
        }
      }
      containers.add(new ContainerGpus(stage, nvidiaClaim));
      return request.build();
    }

    /**
     * While a container is resized in place, it holds the larger of its old and new amounts. If the
     * kubelet has found the new ones infeasible, it holds only the old.
     */
    private Map<String, String> amounts(Container container) {
      Map<String, String> amounts = new TreeMap<>();
      if (container.getResources() != null) {
        each(container.getResources().getLimits(), amounts::put);
        each(container.getResources().getRequests(), amounts::put);
      }
      Map<String, String> held = new HashMap<>();
      BiConsumer<String, String> raise = (name, amount) -> held.merge(name, amount, Reading::max);
      Stream.concat(
              status.getInitContainerStatuses().stream(), status.getContainerStatuses().stream())
          .filter(actual -> Objects.equals(actual.getName(), container.getName()))
          .forEach(
              actual -> {
                each(actual.getAllocatedResources(), raise);
                if (actual.getResources() != null) {
                  each(actual.getResources().getRequests(), raise);
                }
              });
      boolean infeasible = !held.isEmpty() && isResizeInfeasible();
      held.forEach(
          (name, amount) ->
              amounts.merge(name, amount, (asked, has) -> infeasible ? has : max(asked, has)));
      return amounts;
    }

    /** Kubernetes says so in a condition from 1.33 on, and before that in a field. */
    private boolean isResizeInfeasible() {
      return "Infeasible".equals(status.getResize())
          || status.getConditions().stream()
              .anyMatch(
                  condition ->
                      "PodResizePending".equals(condition.getType())
                          && "Infeasible".equals(condition.getReason()));
    }

    private static String max(String one, String other) {
      return Quantities.parseExact(one).compareTo(Quantities.parseExact(other)) < 0 ? other : one;
    }
  }
}
