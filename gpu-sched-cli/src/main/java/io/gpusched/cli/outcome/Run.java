package io.gpusched.cli.outcome;

import io.gpusched.testkit.SimulationResult;

/** How one policy fared. */
public record Run(String policy, SimulationResult result, Timeline timeline) {}
