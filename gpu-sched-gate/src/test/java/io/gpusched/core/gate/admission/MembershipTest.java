package io.gpusched.core.gate.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.gate.table.Cells;
import io.gpusched.core.gate.table.Layout;
import io.gpusched.core.gate.table.Presence;
import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.core.gate.table.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import org.junit.jupiter.api.Test;

class MembershipTest {
  @Test
  void aClientThatMovesHasItsCellInTheNewTableBeforeItIsGoneFromTheOld() {
    Table next = Table.onHeap("0", 2, () -> 1);
    List<Integer> holdersSeen = new ArrayList<>();
    Presence presence = whenGone(() -> holdersSeen.add(new Cells(next, 1).holders().size()));
    Table old = new Table("0", Words.onHeap(Layout.words(2)), 2, presence, () -> 1);
    Profile profile = new Profile("mover", 0, 0, 1, Profile.MAX_BYTES, 0);
    Settings settings = new Settings(1, 0, null);
    Seat seat = old.claim(profile);
    seat.joinRegardless(settings);
    Membership mover = new Membership(seat, profile, settings);
    mover.takeCell();
    mover.addPermit();

    mover.moveTo(next, 0);

    assertThat(holdersSeen).containsExactly(1);
  }

  private static Presence whenGone(Runnable action) {
    return new Presence() {
      @Override
      public boolean spansProcesses() {
        return false;
      }

      @Override
      public long process() {
        return 1;
      }

      @Override
      public Runnable announce(long token) {
        return action;
      }

      @Override
      public boolean isAlive(long process, long token) {
        return true;
      }

      @Override
      public LongPredicate sweep() {
        return token -> true;
      }
    };
  }
}
