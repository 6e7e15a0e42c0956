package io.gpusched.core.planning;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.placement.BuiltInPolicy;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.ReplicaPlacer;
import io.gpusched.core.placement.Strategies;
import io.gpusched.core.preemption.PreemptionSettings;
import io.gpusched.placement.FitTest;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodePolicy;
import io.gpusched.preemption.VictimCost;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The policies and hooks that planning runs under. Immutable. */
public record Settings(
    NodePolicy nodePolicy,
    DevicePolicy devicePolicy,
    @Nullable FitTest fitTest,
    PreemptionSettings preemption) {
  public static final Settings DEFAULT =
      new Settings(
          BuiltInPolicy.LEAST_FRAGMENTATION,
          BuiltInPolicy.LEAST_FRAGMENTATION,
          null,
          new PreemptionSettings(null, null, Duration.ofMinutes(5)));

  public Settings withNodePolicy(NodePolicy policy) {
    return new Settings(requireNonNull(policy, "policy"), devicePolicy, fitTest, preemption);
  }

  public Settings withDevicePolicy(DevicePolicy policy) {
    return new Settings(nodePolicy, requireNonNull(policy, "policy"), fitTest, preemption);
  }

  public Settings withFitTest(FitTest test) {
    return new Settings(nodePolicy, devicePolicy, requireNonNull(test, "fitTest"), preemption);
  }

  public Settings withVeto(VictimVeto veto) {
    return with(
        new PreemptionSettings(
            requireNonNull(veto, "victimVeto"), preemption.cost(), victimTimeout()));
  }

  public Settings withCost(VictimCost cost) {
    return with(
        new PreemptionSettings(
            preemption.veto(), requireNonNull(cost, "victimCost"), victimTimeout()));
  }

  public Settings withVictimTimeout(Duration timeout) {
    return with(
        new PreemptionSettings(
            preemption.veto(),
            preemption.cost(),
            Checks.positiveDuration("victimTimeout", timeout)));
  }

  public Duration victimTimeout() {
    return preemption.victimTimeout();
  }

  /** Returns what is equal for workloads that all the hooks treat alike. */
  public List<Object> hookKeys(Workload workload) {
    VictimVeto veto = preemption.veto();
    return fitTest == null && veto == null
        ? List.of()
        : Arrays.asList(
            fitTest == null ? "" : fitTest.equivalenceKey(workload),
            veto == null ? "" : veto.equivalenceKey(workload));
  }

  GangPlacer placerFor(Ledger ledger) {
    return new GangPlacer(
        ledger,
        new Strategies(ledger, nodePolicy, devicePolicy),
        new ReplicaPlacer(ledger, fitTest));
  }

  private Settings with(PreemptionSettings changed) {
    return new Settings(nodePolicy, devicePolicy, fitTest, changed);
  }
}
