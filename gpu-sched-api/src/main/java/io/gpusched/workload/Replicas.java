package io.gpusched.workload;

import io.gpusched.request.Request;
import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/** A workload's groups, seen as one request for each replica. */
final class Replicas extends AbstractList<Request> implements RandomAccess {
  private final List<ReplicaGroup> groups;

  Replicas(List<ReplicaGroup> groups) {
    this.groups = groups;
  }

  /** Returns how many replicas some groups have. */
  static int count(List<ReplicaGroup> groups) {
    ReplicaGroup last = groups.isEmpty() ? null : groups.get(groups.size() - 1);
    return last == null ? 0 : last.first() + last.count();
  }

  /** Returns the position of the group that a replica is in. */
  static int indexOfGroup(List<ReplicaGroup> groups, int replica) {
    Objects.checkIndex(replica, count(groups));
    int low = 0;
    for (int high = groups.size() - 1; low < high; ) {
      int middle = (low + high + 1) / 2;
      if (groups.get(middle).first() <= replica) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  @Override
  public Request get(int replica) {
    return groups.get(indexOfGroup(groups, replica)).request();
  }

  @Override
  public int size() {
    return count(groups);
  }
}
