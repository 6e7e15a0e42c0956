package io.gpusched.core.gate.file;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.FileChannel;
import java.util.HashMap;
import java.util.Map;

/**
 * Open channels to the lock files of other processes' clients, by token. A waiter asks after the
 * same few again and again, and opening the file is most of what that costs. Not thread-safe.
 */
final class KeptProbes {
  private static final int MOST = 16;

  private final Map<Long, FileChannel> channels = new HashMap<>();

  /** Returns true if a channel is kept for the token and its file is still locked. */
  boolean showsAlive(long token) throws IOException {
    FileChannel channel = channels.get(token);
    if (channel == null) {
      return false;
    }
    boolean locked = false;
    try {
      locked = isLocked(channel);
      return locked;
    } finally {
      if (!locked) {
        channels.remove(token);
        channel.close();
      }
    }
  }

  void keep(long token, FileChannel channel) {
    if (channels.size() == MOST) {
      closeAll();
    }
    channels.put(token, channel);
  }

  void closeAll() {
    for (FileChannel channel : channels.values()) {
      try {
        channel.close();
      } catch (IOException e) {
        System.getLogger(KeptProbes.class.getName()).log(Level.DEBUG, "Cannot close a probe", e);
      }
    }
    channels.clear();
  }

  /**
   * Returns whether another process has locked the file. If not, the channel now has a lock on it:
   * a shared one, so that a prober which is stopped here does not make the dead look alive. Unlike
   * most calls on a channel, this one does not heed an interrupt.
   */
  static boolean isLocked(FileChannel channel) throws IOException {
    return channel.tryLock(0, 1, true) == null;
  }
}
