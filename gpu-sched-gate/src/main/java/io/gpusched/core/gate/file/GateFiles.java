package io.gpusched.core.gate.file;

import io.gpusched.core.gate.table.GpuIdentity;
import io.gpusched.core.gate.table.Table;
import io.gpusched.core.gate.table.TableSource;
import io.gpusched.gate.GateException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the file of a GPU's gate. One process may know the GPU by its index and another by its
 * UUID, so the gate is the file of either name that is in use. Whoever knows both names writes them
 * into the file, which lets those who know one find it.
 */
public final class GateFiles implements TableSource {
  /**
   * How long the clients of a deleted file get to move to the new one, before a newcomer goes on.
   */
  private static final long REJOIN_NANOS = 2_000_000_000;

  private static final long LOOK_NANOS = 10_000_000;

  /**
   * Tells apart the ways of counting GPUs, and is never 0. A container counts only its own, and so
   * does a process that has CUDA_VISIBLE_DEVICES set.
   */
  private static final long NUMBERING =
      Objects.hash(ThisProcess.PID_NAMESPACE, System.getenv("CUDA_VISIBLE_DEVICES")) * 2L + 1;

  private final Path path;
  private final GpuName name;
  private final GpuIdentity identity;

  /**
   * The files that it has mapped, by their GPU's name. A mapping cannot be closed, so they stay.
   */
  private final Map<String, TableFile> files = new HashMap<>();

  /** The tokens of clients that did not move in time, as stopped ones cannot. */
  private final Set<Long> overdue = new HashSet<>();

  private GpuName inUse;

  /** Takes a GPU's name, and its index if that is known too. */
  public GateFiles(Path directory, GpuName name, OptionalInt index) {
    this.path = directory;
    this.name = name;
    GpuIdentity named = name.identity();
    long known = named.uuidHash() != 0 && index.isPresent() ? index.getAsInt() + 1L : named.index();
    identity = new GpuIdentity(known, named.uuidHash());
    inUse = name;
  }

  @Override
  public Table current() {
    TableFile known = files.get(inUse.fileStem());
    TableFile file = file(inUse);
    if (known != null && !known.equals(file)) {
      file.table.identify(identity, NUMBERING);
    }
    return file.table;
  }

  @Override
  public Table find() {
    GateDirectory directory = GateDirectory.open(path);
    RunRecord.resumeAbandoned(directory);
    inUse =
        liveUnderAnotherName(name).stream()
            .filter(other -> identity.isSurely(identityOf(other)))
            .map(other -> other.gpu)
            .findFirst()
            .orElse(name);
    Table table = current();
    awaitClientsOfDeletedFile(directory, table);
    return table;
  }

  @Override
  public @Nullable String conflict() {
    TableFile file = file(inUse);
    file.table.identify(identity, NUMBERING);
    GpuIdentity own = identity.orElse(identityOf(file));
    return liveUnderAnotherName(inUse).stream()
        .filter(other -> own.mayBe(identityOf(other)))
        .findFirst()
        .map(
            other ->
                ("GPU %s may be the same device as GPU %s, whose gate in %s is in use, and the two"
                        + " gates would not see each other; name every GPU in the same way, by index"
                        + " or by UUID, or open its gate with the Gpu that the driver reports")
                    .formatted(inUse, other.gpu, path))
        .orElse(null);
  }

  private TableFile file(GpuName gpu) {
    TableFile file = files.get(gpu.fileStem());
    if (file == null || !file.inspect()) {
      file = TableFile.open(GateDirectory.open(path), gpu);
      files.put(gpu.fileStem(), file);
    }
    return file;
  }

  private List<TableFile> liveUnderAnotherName(GpuName gpu) {
    List<TableFile> live = new ArrayList<>();
    for (GpuName other : GateDirectory.open(path).gpus()) {
      try {
        TableFile file = other.isOfTheOtherKindThan(gpu) ? file(other) : null;
        if (file != null && file.table.hasLiveClients()) {
          live.add(file);
        }
      } catch (GateException damaged) {
        // Nobody can use that gate, so it is no rival of this one.
      }
    }
    return live;
  }

  private static GpuIdentity identityOf(TableFile file) {
    GpuIdentity all = file.gpu.identity().orElse(file.table.identity());
    // A process of an older version records no numbering, and its index is taken at its word.
    boolean countsAlike = file.table.numbering() == NUMBERING || file.table.numbering() == 0;
    return countsAlike ? all : new GpuIdentity(0, all.uuidHash());
  }

  /**
   * A live client that the table lacks is still in a deleted one. It gives up that lock file only
   * once it has a seat here.
   */
  private void awaitClientsOfDeletedFile(GateDirectory directory, Table table) {
    LockFiles locks = new LockFiles(directory, inUse, () -> false);
    long deadline = System.nanoTime() + REJOIN_NANOS;
    LongPredicate unseated =
        token -> table.roster().occupants().stream().noneMatch(client -> client.token() == token);
    Set<Long> absent = locks.liveTokens(unseated.and(token -> !overdue.contains(token)));
    while (!absent.isEmpty() && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(LOOK_NANOS);
      absent = locks.liveTokens(unseated.and(absent::contains));
    }
    overdue.addAll(absent);
  }
}
