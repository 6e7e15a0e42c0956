package io.gpusched.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.cluster.Node;
import io.gpusched.io.csv.NodeFile;
import io.gpusched.io.csv.WorkloadFile;
import io.gpusched.io.yaml.QueueFile;
import io.gpusched.queue.QueueTree;
import io.gpusched.trace.TraceJob;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.io.TempDir;

/** Saves text to a file and reads it back through one of the readers. */
public abstract class InputFiles {
  @TempDir protected Path folder;
  protected final List<String> warnings = new ArrayList<>();

  protected Path save(byte[] bytes) {
    try {
      return Files.write(folder.resolve("in"), bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  protected Path save(String text) {
    return save(text.getBytes(UTF_8));
  }

  protected List<Node> nodes(String text) {
    return NodeFile.read(save(text), warnings::add);
  }

  protected List<TraceJob> jobs(String text) {
    return WorkloadFile.read(save(text), QueueTree.automatic(), warnings::add);
  }

  protected QueueTree queues(String text) {
    return QueueFile.read(save(text), warnings::add);
  }

  /** Lets a table of cases write a line end as a slash between spaces. */
  protected static String lines(String text) {
    return text.replace(" / ", "\n");
  }

  protected AbstractThrowableAssert<?, ?> assertRefused(ThrowingCallable read) {
    return Assertions.assertThatThrownBy(read)
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith(folder.toString());
  }
}
