/** Replays a trace on the real scheduler. Start with {@link io.gpusched.simulator.Replay}. */
@NullMarked
package io.gpusched.simulator;

import org.jspecify.annotations.NullMarked;
