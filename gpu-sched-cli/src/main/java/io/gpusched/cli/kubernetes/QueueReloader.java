package io.gpusched.cli.kubernetes;

import io.gpusched.io.BadInputException;
import io.gpusched.io.yaml.QueueFile;
import io.gpusched.queue.QueueTree;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Follows a queue file that is edited while the scheduler runs, as a mounted ConfigMap is. */
final class QueueReloader {
  private final Path file;
  private final Consumer<String> notes;
  private QueueTree queues;
  private String lastFault = "";

  /** Reads the file for the first time, and throws BadInputException if it is faulty. */
  QueueReloader(Path file, Consumer<String> notes) {
    this.file = file;
    this.notes = notes;
    queues = QueueFile.read(file, notes);
  }

  QueueTree queues() {
    return queues;
  }

  /** Reads the file again. A faulty one is reported once, and the last good queues stay. */
  QueueTree reload() {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      return queues; // A pipe can be read only once.
    }
    try {
      List<String> warnings = new ArrayList<>();
      QueueTree fresh = QueueFile.read(file, warnings::add);
      lastFault = "";
      if (!fresh.equals(queues)) {
        queues = fresh;
        warnings.forEach(notes);
        notes.accept(file + ": the new queues apply");
      }
    } catch (BadInputException e) {
      String fault = "keeping the last good queues. " + e.getMessage();
      if (!fault.equals(lastFault)) {
        notes.accept(fault);
      }
      lastFault = fault;
    }
    return queues;
  }
}
