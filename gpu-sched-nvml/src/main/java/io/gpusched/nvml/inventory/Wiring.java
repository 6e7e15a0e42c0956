package io.gpusched.nvml.inventory;

import io.gpusched.nvml.binding.Handle;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * How a card is connected. It takes dozens of calls to read and seldom changes.
 *
 * @param activeLinks empty if the card says nothing of NVLink
 * @param peers the PCI addresses at the far ends of the links that lead to no switch
 */
record Wiring(
    Optional<String> pciBusId,
    Optional<Integer> minorNumber,
    Optional<Integer> numaNode,
    Optional<Integer> activeLinks,
    boolean onSwitch,
    Set<String> peers) {

  static final Wiring UNKNOWN =
      new Wiring(
          Optional.empty(), Optional.empty(), Optional.empty(), Optional.empty(), false, Set.of());

  static Wiring read(Handle card, Probe probe) {
    Optional<Integer> activeLinks = Optional.empty();
    boolean onSwitch = false;
    Set<String> peers = new HashSet<>();
    for (int i = 0; i < Handle.MAX_LINKS; i++) {
      int link = i;
      Optional<Boolean> up = probe.optional(() -> card.isLinkUp(link));
      if (up.isPresent()) {
        activeLinks = Optional.of(activeLinks.orElse(0) + (up.get() ? 1 : 0));
      }
      if (!up.orElse(false)) {
        continue;
      }
      if (probe.optional(() -> card.leadsToSwitch(link)).orElse(false)) {
        onSwitch = true;
      } else {
        probe.optional(() -> card.remotePciBusId(link)).ifPresent(peers::add);
      }
    }
    Optional<Integer> numaNode =
        probe
            .optional(card::numaNodes)
            .filter(nodes -> nodes.cardinality() == 1)
            .map(nodes -> nodes.nextSetBit(0));
    return new Wiring(
        probe.optional(card::pciBusId),
        probe.optional(card::minorNumber).filter(number -> number >= 0),
        numaNode,
        activeLinks,
        onSwitch,
        peers);
  }

  /** Names the cards that {@code all.get(start)} reaches over NVLink, in any number of hops. */
  static Optional<String> linkGroup(List<Wiring> all, int start) {
    BitSet reached = new BitSet();
    reach(all, start, reached);
    if (reached.stream().anyMatch(card -> all.get(card).onSwitch)) {
      return Optional.of("nvswitch");
    }
    return reached.cardinality() > 1
        ? Optional.of("nvlink-" + reached.nextSetBit(0))
        : Optional.empty();
  }

  private static void reach(List<Wiring> all, int from, BitSet reached) {
    reached.set(from);
    for (int to = 0; to < all.size(); to++) {
      boolean linked = all.get(from).leadsTo(all.get(to)) || all.get(to).leadsTo(all.get(from));
      if (linked && !reached.get(to)) {
        reach(all, to, reached);
      }
    }
  }

  private boolean leadsTo(Wiring other) {
    return other.pciBusId.filter(peers::contains).isPresent();
  }
}
