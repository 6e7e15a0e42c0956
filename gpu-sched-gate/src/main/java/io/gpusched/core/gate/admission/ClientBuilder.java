package io.gpusched.core.gate.admission;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.core.gate.table.Layout;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Topic;
import io.gpusched.gate.GateClient;
import java.time.Duration;
import java.util.List;

/** Checks and collects a client's terms. */
final class ClientBuilder implements GateClient.Builder {
  private static final Duration DEFAULT_HOLD_OFF = Duration.ofMillis(10);
  private static final Duration DEFAULT_TURN = Duration.ofMillis(10);

  private final Gate gate;
  private final String name;
  private int priority;
  private long holdOff = DEFAULT_HOLD_OFF.toNanos();
  private long longestWait = Pace.FOREVER;
  private long turn;
  private double share = 1;
  private boolean strict;
  private long memoryLimit = Profile.MAX_BYTES;
  private int maxWaiters = Integer.MAX_VALUE;

  ClientBuilder(Gate gate, String name) {
    int bytes = name.getBytes(UTF_8).length;
    if (name.isBlank() || bytes > Layout.NAME_BYTES) {
      throw new IllegalArgumentException(
          "a client's name must not be blank and has at most "
              + Layout.NAME_BYTES
              + " bytes of UTF-8, but this has "
              + bytes);
    }
    if (name.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(
          "a client's name has no control characters, but is '"
              + name.replaceAll("\\p{Cc}", "?")
              + "'");
    }
    this.gate = gate;
    this.name = name;
  }

  @Override
  public GateClient.Builder priority(int priority) {
    this.priority = priority;
    return this;
  }

  @Override
  public GateClient.Builder holdOff(Duration holdOff) {
    this.holdOff = checkedNanos("holdOff", holdOff);
    return this;
  }

  @Override
  public GateClient.Builder longestWait(Duration wait) {
    return longestWait(wait, DEFAULT_TURN);
  }

  @Override
  public GateClient.Builder longestWait(Duration wait, Duration turn) {
    if (wait.isNegative() || wait.isZero()) {
      throw new IllegalArgumentException("longestWait must be positive, but is " + wait);
    }
    this.turn = checkedNanos("turn", turn);
    this.longestWait = Pace.nanos(wait);
    return this;
  }

  @Override
  public GateClient.Builder computeShare(double share) {
    return share(share, false);
  }

  @Override
  public GateClient.Builder strictComputeShare(double share) {
    return share(share, true);
  }

  @Override
  public GateClient.Builder memoryLimitBytes(long bytes) {
    this.memoryLimit = Bytes.check("memoryLimit", bytes);
    return this;
  }

  @Override
  public GateClient.Builder memoryLimit(String quantity) {
    return memoryLimitBytes(Bytes.parse("memoryLimit", quantity));
  }

  @Override
  public GateClient.Builder maxWaiters(int count) {
    if (count < 0) {
      throw new IllegalArgumentException("maxWaiters must not be negative, but is " + count);
    }
    this.maxWaiters = count;
    return this;
  }

  @Override
  public GateClient open() {
    return Arrival.join(gate, terms(0), owner -> false);
  }

  @Override
  public GateClient open(Duration timeout) throws InterruptedException {
    try (TimedWait timer = new TimedWait(List.of(gate), timeout)) {
      return Arrival.join(
          gate,
          terms(0),
          owner -> {
            boolean waitsOn = !timer.isOver();
            timer.sleepBehind(List.of(owner), Topic.DEPARTURE, Pace.SLOW);
            return waitsOn;
          });
    }
  }

  Gate gate() {
    return gate;
  }

  Terms terms(long ticket) {
    Profile profile = new Profile(name, priority, holdOff, share, memoryLimit, ticket);
    return new Terms(profile, strict, longestWait, turn, maxWaiters);
  }

  private GateClient.Builder share(double share, boolean strict) {
    if (!(share > 0 && share <= 1)) {
      throw new IllegalArgumentException(
          "computeShare must be above 0 and at most 1, but is " + share);
    }
    this.share = share;
    this.strict = strict;
    return this;
  }

  private static long checkedNanos(String field, Duration duration) {
    if (duration.isNegative()) {
      throw new IllegalArgumentException(field + " must not be negative, but is " + duration);
    }
    return Pace.nanos(duration);
  }
}
