package io.gpusched.core.pending;

import com.google.common.collect.Sets;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Blocked waiters that {@link Watches} can wake together. */
abstract class Watcher {
  final Set<Watches.Watch> watches = Sets.newIdentityHashSet();
  Timers.@Nullable Timer timer;
}
