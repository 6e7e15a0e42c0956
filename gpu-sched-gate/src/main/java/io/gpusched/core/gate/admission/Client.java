package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Profile;
import io.gpusched.core.gate.table.Rank;
import io.gpusched.core.gate.table.Seat;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A member of a gate, as its own process sees it. */
final class Client extends Source implements GateClient {
  private final Gate gate;
  private final Profile profile;
  private final Membership membership;
  private final Access access;
  private final List<Access> accesses;
  private final MemoryAccount memory;

  Client(Gate gate, Seat seat, Terms terms, Settings settings) {
    this.gate = gate;
    this.profile = terms.profile();
    this.membership = new Membership(seat, profile, settings);
    this.access = new Access(gate, membership, terms);
    this.accesses = List.of(access);
    this.memory = new MemoryAccount(gate, membership, profile);
  }

  @Override
  public String name() {
    return profile.name();
  }

  @Override
  public String gpuId() {
    return gate.gpuId();
  }

  @Override
  public int priority() {
    return profile.priority();
  }

  @Override
  public Optional<MemoryLease> tryLeaseMemory(long bytes) {
    return memory.tryLease(Bytes.check("a memory lease", bytes));
  }

  @Override
  public Optional<MemoryLease> tryLeaseMemory(String quantity) {
    return tryLeaseMemory(Bytes.parse("a memory lease", quantity));
  }

  @Override
  public Optional<MemoryLease> tryLeaseMemory(long bytes, Duration timeout)
      throws InterruptedException {
    return memory.tryLease(Bytes.check("a memory lease", bytes), timeout);
  }

  @Override
  public void close() {
    if (membership.close()) {
      gate.roomFreed();
      gate.wakeWaiters();
    }
    gate.forget(this);
  }

  @Override
  public String toString() {
    return "'" + name() + "' at priority " + priority() + " on GPU " + gate.gpuId();
  }

  @Override
  List<Access> accesses() {
    return accesses;
  }

  @Override
  @Nullable Permit tryGrant(long rank) {
    int cell = access.reserve(rank);
    return cell == Access.REFUSED ? null : access.grant(cell, Rank.isOverdue(rank));
  }

  /** Keeps its place in the table that the gate now has. */
  void stayIn(Table table) {
    memory.moveTo(table);
    membership.markTaken(true);
  }

  Membership membership() {
    return membership;
  }

  MemoryAccount memory() {
    return memory;
  }

  Profile profile() {
    return profile;
  }

  Gate gate() {
    return gate;
  }
}
