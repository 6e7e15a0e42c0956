package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Rank;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Clients of several gates that acquire together. A request waits at every gate with one priority
 * and one rank, and takes all of its permits or none, so two groups never wait for each other.
 */
public final class Group extends Source {
  private final List<Access> accesses;

  private Group(List<Access> accesses) {
    this.accesses = List.copyOf(accesses);
  }

  public static PermitSource of(List<? extends GateClient> clients) {
    if (clients.isEmpty()) {
      throw new IllegalArgumentException("acquiring together needs at least one client");
    }
    GateClient first = clients.get(0);
    Set<Object> gpus = new HashSet<>();
    List<Access> accesses = new ArrayList<>();
    for (GateClient given : clients) {
      if (!(Objects.requireNonNull(given, "client") instanceof Client client)) {
        throw new IllegalArgumentException("this library did not open the client " + given);
      }
      if (client.priority() != first.priority()) {
        throw new IllegalArgumentException(
            "clients that acquire together need one priority, unlike " + first + " and " + client);
      }
      if (!gpus.add(client.gate().identity())) {
        throw new IllegalArgumentException(
            "clients that acquire together need a GPU each, but " + client + " is a second one");
      }
      accesses.addAll(client.accesses());
    }
    return new Group(accesses);
  }

  @Override
  List<Access> accesses() {
    return accesses;
  }

  @Override
  @Nullable Permit tryGrant(long rank) {
    int[] cells = new int[accesses.size()];
    int reserved = 0;
    List<Grant> grants = new ArrayList<>();
    try {
      for (; reserved < cells.length; reserved++) {
        cells[reserved] = accesses.get(reserved).reserve(rank);
        if (cells[reserved] == Access.REFUSED) {
          return null;
        }
      }
      for (int i = 0; i < cells.length; i++) {
        grants.add(accesses.get(i).grant(cells[i], Rank.isOverdue(rank)));
      }
      return new JointGrant(grants);
    } finally {
      if (grants.size() < cells.length) {
        grants.forEach(Grant::close);
        for (int i = grants.size(); i < reserved; i++) {
          accesses.get(i).unreserve(cells[i]);
        }
      }
    }
  }
}
