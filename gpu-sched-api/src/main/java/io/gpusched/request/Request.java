package io.gpusched.request;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.resource.Resources;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one replica needs on its node: host resources, and claims on GPUs. Immutable.
 *
 * <p>Slices of different claims may land on one device. Where claims are in use at different {@link
 * GpuClaim.Stage stages}, a device is charged the most that it holds at any one time.
 */
public final class Request {
  /** The most claims that a request may have. */
  public static final int MAX_CLAIMS = 64;

  private final Resources resources;
  private final List<GpuClaim> claims;
  private final int hash;

  private Request(Builder builder) {
    resources = builder.resources.build();
    claims = List.copyOf(builder.claims);
    hash = 31 * resources.hashCode() + claims.hashCode();
    if (resources.gpuMillis() > 0) {
      throw new IllegalArgumentException("ask for GPUs with a claim, not as the resource 'gpu'");
    }
    Checks.range("claims of a request", claims.size(), 0, MAX_CLAIMS);
  }

  /** Returns a request for whole GPUs and nothing else. */
  public static Request gpus(int count) {
    return builder().gpus(count).build();
  }

  /** Returns a request for one claim and nothing else. */
  public static Request of(GpuClaim claim) {
    return builder().claim(claim).build();
  }

  /** Returns a builder of a request for nothing. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder that starts from this request. */
  public Builder toBuilder() {
    return builder().resources(resources).claims(claims);
  }

  /** Returns what is needed besides GPUs. */
  public Resources resources() {
    return resources;
  }

  /** Returns the claims on GPUs, in the order given. */
  public List<GpuClaim> claims() {
    return claims;
  }

  /**
   * Returns the most GPU compute that is in use at any one time, in thousandths of a device. Slices
   * that name only memory or a slot add nothing here, though a queue is charged for them.
   */
  public long gpuMillis() {
    long sidecars = 0;
    long main = 0;
    long initPeak = 0;
    for (GpuClaim claim : claims) {
      long millis = (long) claim.count() * claim.shareMillis();
      switch (claim.stage()) {
        case INIT -> initPeak = Math.max(initPeak, sidecars + millis);
        case SIDECAR -> sidecars += millis;
        case MAIN -> main += millis;
      }
    }
    return Math.max(initPeak, sidecars + main);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Request that
        && hash == that.hash
        && resources.equals(that.resources)
        && claims.equals(that.claims);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public String toString() {
    return "Request[" + resources + ", GPUs " + claims + "]";
  }

  /** Builds a {@link Request}. Not thread-safe. */
  public static final class Builder {
    private Resources.Builder resources = Resources.builder();
    private List<GpuClaim> claims = new ArrayList<>();

    private Builder() {}

    /** Sets the cores, from a quantity such as {@code 500m}. */
    public Builder cpu(String quantity) {
      return resource(Resources.CPU, quantity);
    }

    /** Sets the host memory, from a quantity such as {@code 16Gi}. */
    public Builder memory(String quantity) {
      return resource(Resources.MEMORY, quantity);
    }

    /** Sets any resource but {@code gpu}, from a quantity. */
    public Builder resource(String name, String quantity) {
      resources.put(name, quantity);
      return this;
    }

    /** Replaces {@link Request#resources()}. */
    public Builder resources(Resources resources) {
      this.resources = resources.toBuilder();
      return this;
    }

    /** Replaces the claims with one on whole GPUs, or with none if {@code count} is 0. */
    public Builder gpus(int count) {
      Checks.range("GPU count", count, 0, Node.MAX_GPUS);
      return claims(count == 0 ? List.of() : List.of(GpuClaim.whole(count)));
    }

    /** Adds a claim. */
    public Builder claim(GpuClaim claim) {
      claims.add(requireNonNull(claim, "claim"));
      return this;
    }

    /** Replaces the claims. */
    public Builder claims(List<GpuClaim> claims) {
      this.claims = new ArrayList<>(claims);
      return this;
    }

    /** Returns the request. */
    public Request build() {
      return new Request(this);
    }
  }
}
