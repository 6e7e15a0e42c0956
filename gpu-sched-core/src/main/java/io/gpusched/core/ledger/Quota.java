package io.gpusched.core.ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The accounts with a max that a leaf's work is charged to: its own first, then those above. */
public final class Quota {
  private final QueueState root;
  private final List<Account> accounts;

  Quota(QueueState root, List<Account> accounts) {
    this.root = root;
    this.accounts = accounts;
  }

  /** Returns the quota of a child queue that has a max on these accounts. */
  Quota below(List<Account> own) {
    return own.isEmpty()
        ? this
        : new Quota(root, Stream.concat(own.stream(), accounts.stream()).toList());
  }

  public boolean admits(long[] charge) {
    return exceededBy(charge).isEmpty();
  }

  /** Returns the accounts whose max a new charge would pass, the lowest queue's first. */
  public List<Account> exceededBy(long[] charge) {
    List<Account> exceeded = List.of();
    for (int i = 0; i < accounts.size(); i++) {
      if (accounts.get(i).excess(charge) > 0) {
        exceeded = plus(exceeded, accounts.get(i));
      }
    }
    // The totals themselves must stay within 64 bits.
    for (int id = 0; id < charge.length; id++) {
      if (!root.hasMax(id) && charge[id] > root.headroom(id)) {
        exceeded = plus(exceeded, new Account(root, id));
      }
    }
    return exceeded;
  }

  /** Returns the most of one resource that can still be charged. */
  public long headroom(int resource) {
    long least = root.headroom(resource);
    for (Account account : accounts) {
      least = account.resource() == resource ? Math.min(least, account.headroom()) : least;
    }
    return least;
  }

  /** Returns whether a reservation holds part of one of the accounts. */
  public boolean isPartlyReserved() {
    return accounts.stream().anyMatch(account -> account.queue().hasReservations());
  }

  private static List<Account> plus(List<Account> accounts, Account account) {
    List<Account> longer = accounts.isEmpty() ? new ArrayList<>(2) : accounts;
    longer.add(account);
    return longer;
  }
}
