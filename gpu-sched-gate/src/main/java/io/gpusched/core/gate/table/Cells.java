package io.gpusched.core.gate.table;

import java.util.ArrayList;
import java.util.List;

/**
 * The permits of a gate that limits them. A taken cell bears its holder's token and slot, and is
 * free again as soon as that slot no longer bears that token.
 */
public final class Cells {
  /** What {@link #take} returns when every cell is taken. */
  public static final int FULL = -1;

  private static final int SLOT_BITS = 24;

  private final Table table;
  private final Words words;
  private final int limit;

  public Cells(Table table, int limit) {
    this.table = table;
    this.words = table.words();
    this.limit = limit;
  }

  /** Takes a free cell, or one whose holder has died, and returns its number. */
  public int take(Seat seat) {
    for (Occupant straggler : table.stragglers()) {
      if (straggler.permits() > 0) {
        return FULL; // It is about to take the cells that it has in the old table.
      }
    }
    int cell = takeFree(seat);
    if (cell == FULL && table.spansProcesses()) {
      long now = table.now();
      boolean freed = false;
      for (Occupant holder : holders()) {
        freed |= !holder.isAlive(now);
      }
      return freed ? takeFree(seat) : FULL;
    }
    return cell;
  }

  public void free(Seat seat, int cell) {
    words.compareAndSet(Layout.FIRST_CELL + cell, mark(seat), 0);
  }

  /** Takes those of the cells that a seat had in an older table which are free here. */
  public void takeOver(Seat seat, Seat old) {
    for (int word = Layout.FIRST_CELL; word < Layout.FIRST_CELL + limit; word++) {
      long mark = words.get(word);
      if (old.table().words().get(word) == mark(old) && !isTaken(mark)) {
        words.compareAndSet(word, mark, mark(seat));
      }
    }
  }

  /** Returns the holder of each taken cell. */
  public List<Occupant> holders() {
    Roster roster = table.roster();
    List<Occupant> holders = new ArrayList<>();
    for (int cell = 0; cell < limit; cell++) {
      long mark = words.get(Layout.FIRST_CELL + cell);
      Occupant holder = isTaken(mark) ? roster.at(slotOf(mark)) : null;
      if (holder != null) {
        holders.add(holder);
      }
    }
    return holders;
  }

  private int takeFree(Seat seat) {
    int cell = 0;
    while (cell < limit) {
      long mark = words.get(Layout.FIRST_CELL + cell);
      if (isTaken(mark)) {
        cell++;
      } else if (words.compareAndSet(Layout.FIRST_CELL + cell, mark, mark(seat))) {
        return cell;
      }
    }
    return FULL;
  }

  private boolean isTaken(long mark) {
    long token = mark >>> SLOT_BITS;
    return token != 0
        && slotOf(mark) < table.slots()
        && Tenancy.token(words.get(Layout.slot(slotOf(mark)))) == token;
  }

  private static long mark(Seat seat) {
    return seat.token() << SLOT_BITS | seat.index();
  }

  private static int slotOf(long mark) {
    return (int) mark & ((1 << SLOT_BITS) - 1);
  }
}
