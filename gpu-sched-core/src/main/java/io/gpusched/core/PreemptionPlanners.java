package io.gpusched.core;

import io.gpusched.core.planning.Settings;
import io.gpusched.core.planning.SnapshotPlanner;
import io.gpusched.placement.FitTest;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodePolicy;
import io.gpusched.policy.Policy;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.preemption.VictimCost;
import io.gpusched.preemption.VictimVeto;
import java.time.Duration;

/** Makes preemption planners, which choose victims on a snapshot with no scheduler. */
public final class PreemptionPlanners {
  private PreemptionPlanners() {}

  /** Returns a builder with every setting at its default. */
  public static Builder builder() {
    return new Builder();
  }

  /** Builds a {@link PreemptionPlanner}, as often as it is asked. Not thread-safe. */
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

    /** Sets the host's veto on sets of victims. */
    public Builder victimVeto(VictimVeto veto) {
      settings = settings.withVeto(veto);
      return this;
    }

    /** Sets what a victim costs. The default is its GPU time since its start or checkpoint. */
    public Builder victimCost(VictimCost cost) {
      settings = settings.withCost(cost);
      return this;
    }

    /**
     * Sets how long work may take to stop before its room is no longer counted on. The default is 5
     * minutes.
     */
    public Builder victimTimeout(Duration timeout) {
      settings = settings.withVictimTimeout(timeout);
      return this;
    }

    /** Returns a new one with these settings. */
    public PreemptionPlanner build() {
      return new SnapshotPlanner(settings);
    }
  }
}
