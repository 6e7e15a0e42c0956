package io.gpusched.core.gate.process;

/** Threads that keep neither the JVM running nor their creator's thread-local values. */
public final class Daemons {
  private Daemons() {}

  public static Thread create(String name, Runnable task) {
    Thread thread = new Thread(null, task, name, 0, false);
    thread.setDaemon(true);
    return thread;
  }

  public static Thread start(String name, Runnable task) {
    Thread thread = create(name, task);
    thread.start();
    return thread;
  }
}
