package io.gpusched.core;

import io.gpusched.check.Checks;
import io.gpusched.core.placement.BuiltInPolicy;
import io.gpusched.policy.Policy;
import java.util.Arrays;
import java.util.List;

/**
 * The built-in policies. Each ranks both nodes and devices, keeps no state of its own, and may be
 * shared between threads and schedulers. A policy of your own may pass its candidates on to them.
 * Their rankings may improve between releases. {@code toString()} gives the name.
 *
 * <p>Scores have no fixed range. Compare one only with others that the same policy gives for the
 * same replica.
 */
public final class Policies {
  private Policies() {}

  /**
   * Returns the default policy: the node and device that strand least GPU for the mix of requests
   * seen so far. A scheduler learns the mix from submissions, and a placer from its snapshot.
   */
  public static Policy leastFragmentation() {
    return BuiltInPolicy.LEAST_FRAGMENTATION;
  }

  /**
   * Returns the policy that takes the fullest node that fits, by GPU first, and the fullest device.
   */
  public static Policy packed() {
    return BuiltInPolicy.PACKED;
  }

  /** Returns the policy that takes the emptiest node, by GPU first, and the emptiest device. */
  public static Policy balanced() {
    return BuiltInPolicy.BALANCED;
  }

  /** Returns the policy that takes the node that was added first, and the lowest device index. */
  public static Policy firstFit() {
    return BuiltInPolicy.FIRST_FIT;
  }

  /** Returns the names of the built-in policies, the default first. */
  public static List<String> names() {
    return Arrays.stream(BuiltInPolicy.values()).map(Object::toString).toList();
  }

  /**
   * Returns the policy of this name, in any case. {@code none} is another name for {@code
   * first-fit}.
   *
   * @throws IllegalArgumentException if there is none
   */
  public static Policy named(String name) {
    String spelling = name.strip().replace('_', '-');
    for (BuiltInPolicy policy : BuiltInPolicy.values()) {
      if (policy.toString().equalsIgnoreCase(spelling)) {
        return policy;
      }
    }
    if (spelling.equalsIgnoreCase("none")) {
      return firstFit();
    }
    throw Checks.invalid("policy", "one of " + String.join(", ", names()), Checks.quote(name));
  }
}
