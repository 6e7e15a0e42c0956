package io.gpusched.cli.gate;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What {@code run} has to say goes to standard error, among what the command writes there. */
final class Messages {
  interface Action {
    void run() throws IOException, InterruptedException;
  }

  private Messages() {}

  static void say(@Nullable String message) {
    System.err.println("gpu-sched: " + message);
  }

  /** Runs something whose failure nobody is there to catch. */
  static void sayIfItFails(Action action) {
    try {
      action.run();
    } catch (IOException | InterruptedException e) {
      say(e.getMessage());
    }
  }
}
