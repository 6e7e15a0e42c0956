package io.gpusched.testkit;

import io.gpusched.trace.ReplayListener;

/** Hears what happens in a {@link Simulation}, in order, on the thread that runs it. */
public interface SimulationListener extends ReplayListener {}
