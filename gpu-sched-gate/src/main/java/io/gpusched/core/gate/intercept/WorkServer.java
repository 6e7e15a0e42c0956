package io.gpusched.core.gate.intercept;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.core.gate.admission.Outlook;
import io.gpusched.core.gate.admission.WatchedPermit;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Holds one permit for all of a command's processes, exactly while any of them has GPU work, and
 * tells each when it may submit more. One thread uses it, and may be interrupted.
 *
 * <p>A process sends one number at a time: that it asks for a {@link Clearance}, that it does so
 * midway through earlier work, that it is busy under one that still stands, or the time since which
 * it is idle. One that dies is idle.
 */
public final class WorkServer {
  private static final long ASK = -1;
  private static final long ASK_MIDWAY = -2;

  /** A process with a long kernel says nothing, so its place at the gate is checked this often. */
  private static final long LOOK_MILLIS = 200;

  private final InterceptDirectory directory;
  private final ServerSocketChannel server;
  private final Selector selector;
  private final ByteBuffer messages = ByteBuffer.allocateDirect(256).order(ByteOrder.LITTLE_ENDIAN);
  private final Set<SocketChannel> busy = new HashSet<>();

  /** Those that wait for an answer, and whether each is midway. */
  private final Map<SocketChannel, Boolean> asking = new HashMap<>();

  private long idleSince;
  private boolean wasUsed;
  private volatile boolean waiting;

  public WorkServer(InterceptDirectory directory) throws IOException {
    this.directory = directory;
    selector = Selector.open();
    server = directory.listen(InterceptDirectory.WORK);
    server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
  }

  /** Waits for work and for a permit, and returns when the work has ended or must yield. */
  public void serve(List<GateClient> clients) throws IOException, InterruptedException {
    while (busy.isEmpty()) {
      receive(0);
    }
    try (Permit permit = acquire(clients)) {
      while (!busy.isEmpty()) {
        if (asking.isEmpty() && clients.stream().allMatch(Outlook::hasItsPlace)) {
          // Work in flight counts towards a share, so the permit is kept even if it should yield.
          receive(LOOK_MILLIS);
          continue;
        }
        Outlook outlook = Outlook.of(clients);
        // A rest for the share cannot begin while work runs on. Its time is paid for afterwards.
        boolean runsOn = asking.containsValue(true) && !outlook.isHeldBack();
        if (permit.shouldYield() && !runsOn) {
          return;
        }
        answer(Clearance.of(outlook));
        // If this finds anyone dead, the answer no longer stands, and is asked for again.
        clients.forEach(Outlook::sweep);
      }
      ((WatchedPermit) permit).closeLate(Math.max(0, System.nanoTime() - idleSince));
    } catch (GateException lostItsPlace) {
      // The clearances that are out rest on a file that no longer counts.
      hangUp();
      throw lostItsPlace;
    }
  }

  /** Lets all work go ahead for a time. */
  public void serveWithoutGate(Duration time) throws IOException, InterruptedException {
    long end = System.nanoTime() + time.toNanos();
    for (long left = time.toNanos(); left > 0; left = end - System.nanoTime()) {
      answer(Clearance.unconditional(Duration.ofNanos(left)));
      receive(LOOK_MILLIS);
    }
  }

  /** Returns whether work is waiting for a permit. Any thread may ask. */
  public boolean isWaiting() {
    return waiting;
  }

  /** Returns whether any process has ever submitted work through the library. */
  public boolean wasUsed() {
    return wasUsed;
  }

  /** Has the library let all work through from now on. */
  public void retire() throws IOException {
    directory.retire();
    hangUp();
    server.close();
    selector.close();
  }

  private Permit acquire(List<GateClient> clients) throws InterruptedException {
    waiting = true;
    try {
      return GpuGates.together(clients).acquire();
    } finally {
      waiting = false;
    }
  }

  private void receive(long timeoutMillis) throws IOException, InterruptedException {
    selector.select(timeoutMillis);
    for (SelectionKey key : selector.selectedKeys()) {
      if (key.channel() instanceof SocketChannel process) {
        read(process);
      } else {
        accept();
      }
    }
    selector.selectedKeys().clear();
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }

  private void accept() throws IOException {
    SocketChannel process = server.accept();
    if (process != null) {
      process.configureBlocking(false).register(selector, SelectionKey.OP_READ);
      wasUsed = true;
    }
  }

  private void read(SocketChannel process) throws IOException {
    int count;
    try {
      count = process.read(messages.clear());
    } catch (IOException died) {
      count = -1;
    }
    // Only the last message counts, since a process that has asked sends nothing until it is
    // answered.
    if (count < 0) {
      drop(process);
    } else if (count >= Long.BYTES) {
      note(process, messages.getLong(count - Long.BYTES));
    }
  }

  private void note(SocketChannel process, long message) {
    if (message >= 0) {
      busy.remove(process);
      idleSince = Math.max(idleSince, message);
    } else {
      busy.add(process);
    }
    if (message == ASK || message == ASK_MIDWAY) {
      asking.put(process, message == ASK_MIDWAY);
    }
  }

  private void answer(ByteBuffer clearance) throws IOException {
    for (SocketChannel process : List.copyOf(asking.keySet())) {
      try {
        // The socket is empty, and takes far more than an answer.
        process.write(clearance.duplicate());
      } catch (IOException died) {
        drop(process);
      }
    }
    asking.clear();
  }

  private void hangUp() throws IOException {
    for (SelectionKey key : List.copyOf(selector.keys())) {
      if (key.channel() instanceof SocketChannel process) {
        drop(process);
      }
    }
  }

  private void drop(SocketChannel process) throws IOException {
    note(process, System.nanoTime());
    asking.remove(process);
    process.close();
  }
}
