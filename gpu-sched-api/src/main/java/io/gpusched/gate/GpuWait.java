package io.gpusched.gate;

import java.time.Duration;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;

/**
 * A wait for any of several GPUs, to have them to oneself. A GPU is free when its gate has no
 * client. Those who wait for it go by priority and then oldest first, across processes, so a wait
 * for many GPUs is not passed by later ones for few. It is passed only while clients that share, or
 * the chooser, leave it too few to hope for.
 *
 * <p>While the clients that it opens are there, no other such wait gets their GPUs, and their
 * permits hold back clients of the same priority too.
 *
 * <p>Not thread-safe. Only this library implements it, and methods may be added.
 */
public interface GpuWait {
  /** Sets how many of the GPUs it needs at once. The default is 1. */
  GpuWait count(int gpus);

  /**
   * Sets who chooses among free GPUs. It is given their ids, and returns those that may be used,
   * the best first. By default all may, in the order given. It is asked about ten times a second.
   */
  GpuWait chooser(UnaryOperator<List<String>> chooser);

  /**
   * Has {@code listener} told its place in line, from 1, when it has to wait and when that changes.
   */
  GpuWait onPlaceInLine(IntConsumer listener);

  /**
   * Waits, and returns an open client for each GPU that it got. Closing one gives that GPU back.
   *
   * @throws InterruptedException if the thread is interrupted during the wait
   * @throws GateException if one of the gates cannot be used
   */
  List<GateClient> open() throws InterruptedException;

  /**
   * Like {@link #open()}, but returns no clients if it has not got the GPUs within {@code timeout}.
   */
  List<GateClient> open(Duration timeout) throws InterruptedException;
}
