package io.gpusched.core;

import io.gpusched.core.planning.Settings;
import io.gpusched.core.planning.SnapshotPlanner;
import io.gpusched.placement.FitTest;
import io.gpusched.placement.Placer;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodePolicy;
import io.gpusched.policy.Policy;

/** Makes placers, which place work on a snapshot with no scheduler. */
public final class Placers {
  private Placers() {}

  /** Returns a placer that follows one policy for nodes and devices. */
  public static Placer of(Policy policy) {
    return builder().policy(policy).build();
  }

  /** Returns a builder with every setting at its default. */
  public static Builder builder() {
    return new Builder();
  }

  /** Builds a {@link Placer}, as often as it is asked. Not thread-safe. */
  public static final class Builder {
    private Settings settings = Settings.DEFAULT;

    private Builder() {}

    /**
     * Sets the policy for nodes and devices. The default is {@link Policies#leastFragmentation()}.
     */
    public Builder policy(Policy policy) {
      return nodePolicy(policy).devicePolicy(policy);
    }

    /** Sets the policy for nodes alone. */
    public Builder nodePolicy(NodePolicy policy) {
      settings = settings.withNodePolicy(policy);
      return this;
    }

    /** Sets the policy for devices alone. */
    public Builder devicePolicy(DevicePolicy policy) {
      settings = settings.withDevicePolicy(policy);
      return this;
    }

    /** Sets the host's own test of a replica on a node. */
    public Builder fitTest(FitTest test) {
      settings = settings.withFitTest(test);
      return this;
    }

    /** Returns a new one with these settings. */
    public Placer build() {
      return new SnapshotPlanner(settings);
    }
  }
}
