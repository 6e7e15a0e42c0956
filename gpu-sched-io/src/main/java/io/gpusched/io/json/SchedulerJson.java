package io.gpusched.io.json;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.io.BadInputException;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodePolicy;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.state.State;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Saves and loads a scheduler, and writes and reads its values, as versioned JSON. Immutable.
 *
 * <pre>{@code
 * SchedulerJson json = SchedulerJson.create();
 * json.save(scheduler.state(), file);
 * Scheduler again = json.load(file, Schedulers.builder());
 * }</pre>
 *
 * <p>A workload's node filter and its own policies are code, so they are written by the names that
 * the {@link #builder()} has given them. Writing one that has no name throws {@link
 * IllegalArgumentException}. Reading throws {@link BadInputException} for a document that is cut
 * short, malformed, of another kind or from a newer version.
 */
public final class SchedulerJson {
  private final Documents documents;

  private SchedulerJson(Builder builder) {
    documents = new Documents(new NamedCode(Map.copyOf(builder.code)));
  }

  /** Returns one that knows the built-in policies, and no filter. */
  public static SchedulerJson create() {
    return builder().build();
  }

  /** Returns a builder of one that knows filters and policies of your own. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Writes a state to a file, and returns once that is on the disk. If it fails or the process
   * dies, the file is as it was.
   */
  public void save(SavedState state, Path file) throws IOException {
    AtomicFile.replace(file, out -> documents.write(Document.of((State) state), out));
  }

  /**
   * Returns a scheduler with some settings that goes on from the state in a file.
   *
   * @throws BadInputException also if the state contradicts itself
   */
  public Scheduler load(Path file, Schedulers.Builder settings) throws IOException {
    SavedState state = readState(file);
    try {
      return settings.build(state);
    } catch (IllegalArgumentException e) {
      throw new BadInputException(file + " contradicts itself: " + e.getMessage());
    }
  }

  /** Reads a state from a file. Only building a scheduler from it shows a contradiction. */
  public SavedState readState(Path file) throws IOException {
    return documents.read(file, "state", Document::state);
  }

  /** Reads a state. Only building a scheduler from it shows a contradiction. */
  public SavedState readState(String json) {
    return documents.read(json, "state", Document::state);
  }

  /** Reads a workload. */
  public Workload readWorkload(String json) {
    return documents.read(json, "workload", Document::workload);
  }

  /** Reads an allocation. */
  public Allocation readAllocation(String json) {
    return documents.read(json, "allocation", Document::allocation);
  }

  /** Reads a decision. */
  public Decision readDecision(String json) {
    return documents.read(json, "decision", Document::decision);
  }

  /** Returns a state as JSON. */
  public String write(SavedState state) {
    return documents.write(Document.of((State) state));
  }

  /** Returns a workload as JSON. */
  public String write(Workload workload) {
    return documents.write(
        new Document(Document.VERSION, null, requireNonNull(workload), null, null));
  }

  /** Returns an allocation as JSON, with its workload. */
  public String write(Allocation allocation) {
    return documents.write(
        new Document(Document.VERSION, null, null, requireNonNull(allocation), null));
  }

  /** Returns a decision as JSON. */
  public String write(Decision decision) {
    return documents.write(
        new Document(Document.VERSION, null, null, null, requireNonNull(decision)));
  }

  /** Gives names to code. Whoever reads must give the same names. Not thread-safe. */
  public static final class Builder {
    private final Map<String, Object> code = new HashMap<>();

    private Builder() {
      Policies.names().forEach(name -> add(name, Policies.named(name)));
    }

    /** Names a filter. A workload must have this filter, or an equal one. */
    public Builder nodeFilter(String name, Predicate<Node> filter) {
      return add(name, filter);
    }

    /** Names a policy for nodes, or one for both nodes and devices. */
    public Builder nodePolicy(String name, NodePolicy policy) {
      return add(name, policy);
    }

    /** Names a policy for devices, or one for both nodes and devices. */
    public Builder devicePolicy(String name, DevicePolicy policy) {
      return add(name, policy);
    }

    private Builder add(String name, Object value) {
      Object other = code.putIfAbsent(Checks.name("name", name), requireNonNull(value, name));
      if (other != null && !other.equals(value)) {
        throw Checks.listedTwice("the name", name);
      }
      return this;
    }

    /** Returns one that knows these names. */
    public SchedulerJson build() {
      return new SchedulerJson(this);
    }
  }
}
