package io.gpusched.core;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Topology;
import io.gpusched.core.planning.Settings;
import io.gpusched.core.scheduler.LedgerScheduler;
import io.gpusched.core.scheduler.SchedulerSettings;
import io.gpusched.placement.FitTest;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodePolicy;
import io.gpusched.policy.Policy;
import io.gpusched.preemption.VictimCost;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.state.State;
import java.time.Duration;
import java.time.InstantSource;

/** Makes schedulers. */
public final class Schedulers {
  private Schedulers() {}

  /** Returns a builder with every setting at its default. */
  public static Builder builder() {
    return new Builder();
  }

  /** Builds a {@link Scheduler}, as often as it is asked. Not thread-safe. */
  public static final class Builder {
    private Settings settings = Settings.DEFAULT;
    private InstantSource clock = InstantSource.system();
    private Topology topology = Topology.none();
    private QueueTree queues = QueueTree.automatic();
    private boolean preemption = true;
    private boolean reserveByWaiting = true;
    private Duration reserveAfter = Duration.ofDays(1);
    private Duration halfLife = Duration.ofDays(7);
    private Duration firstBackoff = Duration.ofSeconds(5);
    private Duration longestBackoff = Duration.ofMinutes(5);

    private int attemptsPerRound = Integer.MAX_VALUE;

    private Builder() {}

    /** Sets the scheduler's only source of time. The default is the system clock. */
    public Builder clock(InstantSource clock) {
      this.clock = requireNonNull(clock, "clock");
      return this;
    }

    /** Sets the queues. The default is {@link QueueTree#automatic()}. */
    public Builder queues(QueueTree queues) {
      this.queues = requireNonNull(queues, "queues");
      return this;
    }

    /**
     * Sets the levels of the cluster's network, within which gangs are kept close. Default: none.
     */
    public Builder topology(Topology topology) {
      this.topology = requireNonNull(topology, "topology");
      return this;
    }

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

    /** Sets whether any work is ever preempted. The default is true. */
    public Builder preemption(boolean enabled) {
      preemption = enabled;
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

    /** Sets whether work that has waited long reserves room. The default is true. */
    public Builder reserveByWaiting(boolean enabled) {
      reserveByWaiting = enabled;
      return this;
    }

    /** Sets how long work waits before it reserves room. The default is a day. */
    public Builder reserveAfter(Duration wait) {
      reserveAfter = Checks.duration("reserveAfter", wait);
      return this;
    }

    /**
     * Sets the time after which past usage counts half as much towards the fair share of a queue or
     * a user. The default is a week.
     */
    public Builder halfLife(Duration halfLife) {
      this.halfLife = Checks.positiveDuration("halfLife", halfLife);
      return this;
    }

    /**
     * Sets the wait after a failed launch, which doubles with each failure in a row up to {@code
     * longest}. The defaults are 5 seconds and 5 minutes.
     */
    public Builder launchBackoff(Duration first, Duration longest) {
      Checks.positiveDuration("the first back-off", first);
      if (Checks.duration("the longest back-off", longest).compareTo(first) < 0) {
        throw Checks.invalid("the longest back-off", "at least the first, " + first, longest);
      }
      firstBackoff = first;
      longestBackoff = longest;
      return this;
    }

    /**
     * Has {@code schedule()} return once it has tried this many waiters, so that the host can act
     * on the first decisions of a large backlog early. {@code nextWakeUp()} is then due at once,
     * and the next call goes on in the same order. It does not return early if a waiter could still
     * preempt what has started. By default there is no limit.
     */
    public Builder attemptsPerRound(int attempts) {
      attemptsPerRound = Checks.range("attemptsPerRound", attempts, 1, Integer.MAX_VALUE);
      return this;
    }

    /** Returns a new one with these settings. */
    public Scheduler build() {
      return new LedgerScheduler(settings, ownSettings(), topology, queues);
    }

    /**
     * Returns one with these settings that goes on from a saved state. It has the queues and the
     * topology of that state, and not of this builder.
     *
     * @throws IllegalArgumentException if the state contradicts itself
     */
    public Scheduler build(SavedState state) {
      return new LedgerScheduler(settings, ownSettings(), (State) state);
    }

    private SchedulerSettings ownSettings() {
      return new SchedulerSettings(
          clock,
          preemption,
          reserveByWaiting ? reserveAfter : null,
          halfLife,
          firstBackoff,
          longestBackoff,
          attemptsPerRound);
    }
  }
}
