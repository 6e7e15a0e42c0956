package io.gpusched.core.ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;

/** The accounts with a max that a workload is charged to: the lowest queue's first. */
public final class Quota {
  private final QueueState root;
  private final List<Account> accounts;
  private final boolean dependsOnDevices;

  /** Creates the quota of some scopes, of which the root is the last, and some more accounts. */
  Quota(List<Scope> scopes, List<Account> more) {
    root = scopes.get(scopes.size() - 1).queue();
    List<Account> all = new ArrayList<>();
    scopes.forEach(scope -> all.addAll(scope.limited));
    all.addAll(more);
    accounts = List.copyOf(all);
    dependsOnDevices =
        !root.gpuAccounts().isEmpty()
            && all.stream().anyMatch(account -> root.gpuAccounts().contains(account.resource()));
  }

  public boolean isEmpty() {
    return accounts.isEmpty();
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

  /** Returns the most that can still be charged to each of some resources. */
  long headroom(IntPredicate resources) {
    long least = Long.MAX_VALUE;
    for (Account account : accounts) {
      least = resources.test(account.resource()) ? Math.min(least, account.headroom()) : least;
    }
    return least;
  }

  /** Returns whether one of the accounts is of a GPU model or of GPU memory. */
  public boolean dependsOnDevices() {
    return dependsOnDevices;
  }

  /** Returns whether one of the accounts is a user's. */
  public boolean limitsUser() {
    return !accounts.isEmpty()
        && accounts.stream().anyMatch(account -> account.scope() instanceof UserState);
  }

  /** Returns whether a reservation holds part of one of the accounts. */
  public boolean isPartlyReserved() {
    return !accounts.isEmpty()
        && accounts.stream().anyMatch(account -> account.scope().hasReservations());
  }

  private static List<Account> plus(List<Account> accounts, Account account) {
    List<Account> longer = accounts.isEmpty() ? new ArrayList<>(2) : accounts;
    longer.add(account);
    return longer;
  }
}
