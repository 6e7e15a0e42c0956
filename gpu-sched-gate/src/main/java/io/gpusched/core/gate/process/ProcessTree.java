package io.gpusched.core.gate.process;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The processes of one command: those with its {@link Mark}, and those that have lost it, as under
 * {@code su}, but have a parent or a session among them. Not thread-safe.
 */
public final class ProcessTree {
  /** Within this time, Linux is not expected to run through all PIDs and use one again. */
  private static final long TRUST_NANOS = 5_000_000_000L;

  private final Mark mark;

  /** Parents come before their children. */
  private final Map<Long, ProcessEntry> members = new LinkedHashMap<>();

  private Set<Long> seen = Set.of();
  private long seenAt;

  public ProcessTree(Mark mark) {
    this.mark = mark;
  }

  /** Takes in the first process, which may not have given itself the mark yet. */
  public void add(long pid) {
    ProcessEntry root = ProcessEntry.of(pid);
    if (root != null) {
      members.put(pid, root);
    }
  }

  /** Returns the processes that are known and still live, parents first. */
  public List<Long> known() {
    members.values().removeIf(member -> !member.isAlive());
    return List.copyOf(members.keySet());
  }

  public boolean isAlive() {
    // One that forks and ends while /proc is read hides its child from that reading.
    return !known().isEmpty() || !discover().isEmpty() || !discover().isEmpty();
  }

  /** Looks through all processes, and returns those of the command that were not yet known. */
  public List<Long> discover() {
    Set<Long> strangers = System.nanoTime() - seenAt < TRUST_NANOS ? seen : Set.of();
    seenAt = System.nanoTime();
    seen = new HashSet<>(ProcessEntry.allPids());
    List<ProcessEntry> unknown =
        seen.stream()
            .filter(pid -> !strangers.contains(pid) && !members.containsKey(pid))
            .flatMap(pid -> Stream.ofNullable(ProcessEntry.of(pid)))
            .sorted(
                Comparator.comparingLong(ProcessEntry::started)
                    .thenComparingLong(ProcessEntry::pid))
            .toList();
    List<Long> found = new ArrayList<>();
    for (ProcessEntry process : unknown) {
      if (members.containsKey(process.parent())
          || members.containsKey(process.session())
          || mark.isOn(process.pid())) {
        members.put(process.pid(), process);
        found.add(process.pid());
      }
    }
    return found;
  }
}
