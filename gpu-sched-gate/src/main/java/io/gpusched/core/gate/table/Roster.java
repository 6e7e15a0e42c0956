package io.gpusched.core.gate.table;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The clients that a table had at one version. Some may since have left. */
public final class Roster {
  private final Words words;
  private final long version;
  private final @Nullable Occupant[] bySlot;
  private final List<Occupant> occupants;

  Roster(Table table) {
    int slots = table.slots();
    this.words = table.words();
    this.version = words.get(Layout.ROSTER_VERSION);
    this.bySlot = new Occupant[slots];
    List<Occupant> found = new ArrayList<>();
    for (int index = 0; index < slots; index++) {
      long word = table.words().get(Layout.slot(index));
      if (Tenancy.stage(word) != Tenancy.CLAIMED) {
        Occupant occupant = new Occupant(table, index, Tenancy.token(word));
        // Had the slot changed hands meanwhile, the description could be a mix of two.
        if (occupant.tenancy() != 0) {
          bySlot[index] = occupant;
          found.add(occupant);
        }
      }
    }
    found.addAll(table.stragglers());
    this.occupants = List.copyOf(found);
  }

  public List<Occupant> occupants() {
    return occupants;
  }

  /** Returns false once a client has come or gone. */
  public boolean isCurrent() {
    return words.get(Layout.ROSTER_VERSION) == version;
  }

  @Nullable Occupant at(int index) {
    return bySlot[index];
  }
}
