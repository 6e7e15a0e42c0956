package io.gpusched.core.preemption;

import io.gpusched.preemption.VictimCost;
import io.gpusched.preemption.VictimVeto;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The host's part in choosing victims. */
public record PreemptionSettings(
    @Nullable VictimVeto veto, @Nullable VictimCost cost, Duration victimTimeout) {}
