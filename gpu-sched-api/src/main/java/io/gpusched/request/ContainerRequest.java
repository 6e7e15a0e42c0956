package io.gpusched.request;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The requests and limits of one container of a {@link PodRequest}. Immutable. */
public final class ContainerRequest {
  private final ExactAmounts requests;
  private final ExactAmounts limits;
  private final List<GpuClaim> claims;

  private ContainerRequest(Builder builder) {
    requests = builder.requests;
    limits = builder.limits;
    claims = List.copyOf(builder.claims);
  }

  /** Returns a container with these requests, as quantities by name, and no limits. */
  public static ContainerRequest of(Map<String, String> requests) {
    Builder builder = builder();
    requests.forEach(builder::request);
    return builder.build();
  }

  /** Returns a builder of a container that asks for nothing. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the requests, where a limit with no request is the request. */
  ExactAmounts effective() {
    return limits.overriddenBy(requests);
  }

  /** Returns the claims that the mapping finds, then those that were given as claims. */
  List<GpuClaim> claims(GpuMapping mapping) {
    List<GpuClaim> all = new ArrayList<>(mapping.claims(effective().rounded()));
    all.addAll(claims);
    return all;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ContainerRequest that
        && requests.equals(that.requests)
        && limits.equals(that.limits)
        && claims.equals(that.claims);
  }

  @Override
  public int hashCode() {
    return Objects.hash(requests, limits, claims);
  }

  @Override
  public String toString() {
    return "ContainerRequest[" + effective().amounts() + ", GPUs " + claims + "]";
  }

  /** Builds a {@link ContainerRequest}. Not thread-safe. */
  public static final class Builder {
    private ExactAmounts requests = ExactAmounts.NONE;
    private ExactAmounts limits = ExactAmounts.NONE;
    private final List<GpuClaim> claims = new ArrayList<>();

    private Builder() {}

    /** Sets a request from a quantity. An explicit 0 stands, whatever the limit. */
    public Builder request(String name, String quantity) {
      requests = requests.with(name, quantity);
      return this;
    }

    /** Sets a limit from a quantity. It serves as the request if there is none. */
    public Builder limit(String name, String quantity) {
      limits = limits.with(name, quantity);
      return this;
    }

    /** Adds a claim on GPUs. The pod sets its stage. */
    public Builder claim(GpuClaim claim) {
      claims.add(requireNonNull(claim, "claim"));
      return this;
    }

    /** Returns the container. */
    public ContainerRequest build() {
      return new ContainerRequest(this);
    }
  }
}
