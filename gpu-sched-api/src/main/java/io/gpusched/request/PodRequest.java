package io.gpusched.request;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.resource.Resources;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The containers of a pod, and what they need together by the rule of Kubernetes. Immutable.
 *
 * <p>Per resource, a pod needs the larger of its app containers plus all sidecars, and each init
 * container plus the sidecars declared before it. Pod-level requests replace that, and overhead is
 * added.
 */
public final class PodRequest {
  private record Member(GpuClaim.Stage stage, ContainerRequest container) {}

  private final List<Member> members;
  private final ExactAmounts podRequests;
  private final ExactAmounts podLimits;
  private final ExactAmounts overhead;

  private PodRequest(Builder builder) {
    members = List.copyOf(builder.members);
    podRequests = builder.podRequests;
    podLimits = builder.podLimits;
    overhead = builder.overhead;
  }

  /** Returns a builder of a pod with no containers. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Returns what the pod needs, with names as they were given. Amounts are rounded up to their
   * units after they are added.
   *
   * @throws IllegalArgumentException if a total does not fit in 64 bits
   */
  public Resources effectiveRequest() {
    ExactAmounts sidecars = ExactAmounts.NONE;
    ExactAmounts apps = ExactAmounts.NONE;
    ExactAmounts initPeak = ExactAmounts.NONE;
    for (Member member : members) {
      ExactAmounts own = member.container().effective();
      switch (member.stage()) {
        case INIT -> initPeak = initPeak.max(sidecars.plus(own));
        case SIDECAR -> sidecars = sidecars.plus(own);
        case MAIN -> apps = apps.plus(own);
      }
    }
    ExactAmounts containers = initPeak.max(apps.plus(sidecars));
    return podLimits.overriddenBy(containers).overriddenBy(podRequests).plus(overhead).rounded();
  }

  /** Returns the pod as one replica's request, under {@link GpuMapping#standard()}. */
  public Request toRequest() {
    return toRequest(GpuMapping.standard());
  }

  /**
   * Returns the pod as one replica's request. Its claims are those of the containers, in the order
   * in which the containers were added, after any in the overhead.
   *
   * @throws IllegalArgumentException if a total does not fit in 64 bits, or an init container has
   *     two claims that could land on one device
   */
  public Request toRequest(GpuMapping mapping) {
    Request.Builder request = Request.builder().resources(mapping.withoutGpus(effectiveRequest()));
    mapping
        .claims(overhead.rounded())
        .forEach(claim -> request.claim(claim.toBuilder().stage(GpuClaim.Stage.SIDECAR).build()));
    for (Member member : members) {
      List<GpuClaim> claims = member.container().claims(mapping);
      if (member.stage() == GpuClaim.Stage.INIT) {
        requireSeparateVendors(claims);
      }
      claims.forEach(claim -> request.claim(claim.toBuilder().stage(member.stage()).build()));
    }
    return request.build();
  }

  /** Init claims are taken to run one after another, which is harmless only on separate devices. */
  private static void requireSeparateVendors(List<GpuClaim> claims) {
    long vendors = claims.stream().flatMap(claim -> claim.vendor().stream()).distinct().count();
    if (claims.size() > 1 && vendors < claims.size()) {
      throw new IllegalArgumentException(
          "an init container may have one GPU claim for each vendor, but has " + claims);
    }
  }

  private List<Object> fields() {
    return List.of(members, podRequests, podLimits, overhead);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PodRequest that && fields().equals(that.fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return "PodRequest" + members;
  }

  /** Builds a {@link PodRequest}. Add init containers and sidecars in their declared order. */
  public static final class Builder {
    private final List<Member> members = new ArrayList<>();
    private ExactAmounts podRequests = ExactAmounts.NONE;
    private ExactAmounts podLimits = ExactAmounts.NONE;
    private ExactAmounts overhead = ExactAmounts.NONE;

    private Builder() {}

    /** Adds an init container, which runs to its end before the next one starts. */
    public Builder initContainer(ContainerRequest container) {
      return add(GpuClaim.Stage.INIT, container);
    }

    /** Adds a sidecar: an init container with {@code restartPolicy: Always}. */
    public Builder sidecar(ContainerRequest container) {
      return add(GpuClaim.Stage.SIDECAR, container);
    }

    /** Adds an app container. */
    public Builder container(ContainerRequest container) {
      return add(GpuClaim.Stage.MAIN, container);
    }

    /** Sets a pod-level request for {@code cpu}, {@code memory} or huge pages. */
    public Builder podRequest(String name, String quantity) {
      podRequests = podRequests.with(podLevel(name), quantity);
      return this;
    }

    /** Sets a pod-level limit. It is the request if neither the pod nor a container has one. */
    public Builder podLimit(String name, String quantity) {
      podLimits = podLimits.with(podLevel(name), quantity);
      return this;
    }

    /** Sets the runtime's overhead in one resource. */
    public Builder overhead(String name, String quantity) {
      overhead = overhead.with(name, quantity);
      return this;
    }

    /** Returns the pod. */
    public PodRequest build() {
      return new PodRequest(this);
    }

    private Builder add(GpuClaim.Stage stage, ContainerRequest container) {
      members.add(new Member(stage, requireNonNull(container, "container")));
      return this;
    }

    private static String podLevel(String name) {
      if (name.equals(Resources.CPU)
          || name.equals(Resources.MEMORY)
          || name.startsWith("hugepages-")) {
        return name;
      }
      throw Checks.invalid("a pod-level resource", "cpu, memory or huge pages", Checks.quote(name));
    }
  }
}
