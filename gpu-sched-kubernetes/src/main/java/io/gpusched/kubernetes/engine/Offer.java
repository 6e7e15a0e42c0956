package io.gpusched.kubernetes.engine;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Members that are given to the scheduler as one workload.
 *
 * @param needed those that must run together
 * @param surplus those that may run beyond them
 */
record Offer(List<Member> needed, List<Member> surplus) {
  static final Offer NONE = of(List.of());

  /** Returns one that has no surplus. */
  static Offer of(List<Member> members) {
    return new Offer(members, List.of());
  }

  /** Returns one in which the last beyond a minimum are surplus, unless the others need them. */
  static Offer of(List<Member> members, int minimum) {
    List<Member> sorted =
        members.stream().sorted(Comparator.comparing(member -> !member.isEssential)).toList();
    int needed = Math.min(minimum, sorted.size());
    return new Offer(sorted.subList(0, needed), sorted.subList(needed, sorted.size()));
  }

  List<Member> all() {
    return Stream.concat(needed.stream(), surplus.stream()).toList();
  }
}
