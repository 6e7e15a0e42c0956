package io.gpusched.gate;

import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;

/**
 * One client of a gate at one moment.
 *
 * <p>Immutable. Only this library implements it, and methods may be added.
 */
public interface ClientStatus {
  /** Returns a number that no other client of this gate has. */
  long id();

  /** Returns its name. */
  String name();

  /** Returns its process id as that process sees it, which in a container is not the host's. */
  long pid();

  /** Returns its priority. Larger wins. */
  int priority();

  /** Returns its compute share, 1 if it has no cap. */
  double computeShare();

  /** Returns how many permits it holds. */
  int permits();

  /** Returns the sum of its memory leases. */
  long leasedBytes();

  /** Returns the cap on its memory leases, or empty if it has none. */
  OptionalLong memoryLimitBytes();

  /** Returns how many of its requests wait for a permit. */
  int waiters();

  /** Returns how long it has waited to join, or its oldest request has waited; zero if neither. */
  Duration waited();

  /** Returns whether it holds back lower priorities: it holds, waits or is in its hold-off. */
  boolean isActive();

  /** Returns whether its requests wait only for its own compute share to come back. */
  boolean isOverShare();

  /** Returns whether it still waits for another process to give up an exclusive-process GPU. */
  boolean isJoining();

  /** Returns the {@linkplain #id() ids} of the other clients that it waits for. */
  List<Long> blockedBy();
}
