package io.gpusched.core.gate.table;

/**
 * What a waiter can ask a client of another process to notify it of. The client's departure or
 * death counts as a notification on every topic.
 *
 * <p>A topic has a word in the client's slot: twice the number of its next notification, plus 1 if
 * anyone has subscribed to that. Zero means that the client sends none, and must be polled.
 */
public enum Topic {
  /** It has given back a permit, or its wait for one has changed. */
  PERMITS(Layout.PERMITS_TOPIC),

  /** What it leases, or waits to, has changed. */
  LEASES(Layout.LEASES_TOPIC),

  /** Nothing but its departure. */
  DEPARTURE(Layout.DEPARTURE_TOPIC);

  static final long SUBSCRIBED = 1;
  static final long FIRST = 2;

  final int field;

  Topic(int field) {
    this.field = field;
  }

  static boolean isSubscribed(long word) {
    return (word & SUBSCRIBED) != 0;
  }

  /** Returns a positive id for the notification that a word announces, unique in its client. */
  long notification(long word) {
    return (word >>> 1) * Layout.SLOT_WORDS + field;
  }
}
