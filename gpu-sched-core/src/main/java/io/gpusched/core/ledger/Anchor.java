package io.gpusched.core.ledger;

import com.google.common.collect.Iterables;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What ties further replicas to those of their workload that run: they must stay in the domain that
 * it requires, and on its GPU models. Immutable.
 */
public final class Anchor {
  /** One node for each of the narrowest domains that the workload is in. */
  private final Map<String, NodeState> nodes;

  private final Map<Request, String> models;
  private final Predicate<NodeState> required;
  private final AllocationState base;

  private Anchor(
      AllocationState base,
      Map<String, NodeState> nodes,
      Map<Request, String> models,
      Predicate<NodeState> required) {
    this.base = base;
    this.nodes = nodes;
    this.models = models;
    this.required = required;
  }

  /** Returns the anchor of a base and its extensions. Replicas on lost nodes count for nothing. */
  public static Anchor of(AllocationState base) {
    Constraints constraints = base.workload().constraints();
    Iterable<Booking> bookings = base.allBookings();
    Predicate<NodeState> required =
        constraints
            .sameLabel()
            .map(label -> inDomainsOf(Iterables.transform(bookings, Booking::node), label))
            .orElse(node -> true);
    return new Anchor(
            base, Map.of(), constraints.allowsMixedModels() ? Map.of() : base.models(), required)
        .alsoNear(bookings);
  }

  public AllocationState base() {
    return base;
  }

  /** Returns this for a workload that has got some more bookings. */
  public Anchor alsoNear(Iterable<Booking> bookings) {
    Map<String, NodeState> all = new LinkedHashMap<>(nodes);
    bookings.forEach(booking -> all.putIfAbsent(booking.node().narrowestDomain(), booking.node()));
    return new Anchor(base, all, models, required);
  }

  /** Returns a test for the domains of one level that the workload is in. */
  Predicate<NodeState> near(String level) {
    return inDomainsOf(nodes.values(), level);
  }

  private static Predicate<NodeState> inDomainsOf(Iterable<NodeState> nodes, String label) {
    Set<String> domains = new HashSet<>();
    for (NodeState node : nodes) {
      if (node.isPresent()) {
        domains.add(node.domainName(label));
      }
    }
    return node -> domains.contains(node.domainName(label));
  }

  boolean allows(NodeState node) {
    return required.test(node);
  }

  Shape onItsModel(Shape shape) {
    String model = models.get(shape.request());
    return model == null ? shape : shape.onModel(model);
  }
}
