package io.gpusched.kubernetes.engine;

import io.gpusched.cluster.Topology;
import io.gpusched.core.Schedulers;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * What stays the same from one term to the next.
 *
 * @param identity this process's name among the replicas
 * @param tuning sets the user's choices on the library's builder
 */
public record Settings(
    String schedulerName,
    String identity,
    Duration gangTimeout,
    Duration requestTimeout,
    Topology topology,
    Consumer<Schedulers.Builder> tuning) {}
