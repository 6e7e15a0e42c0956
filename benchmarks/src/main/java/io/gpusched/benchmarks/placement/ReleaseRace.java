package io.gpusched.benchmarks.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.peers.GpuSchedRound;
import io.gpusched.benchmarks.peers.Round;
import io.gpusched.benchmarks.trace.PodTrace;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/**
 * Races today's library against the released one. Both are in one JVM and take short turns, since
 * the speed of a machine can change more between two runs than the two libraries differ.
 */
public final class ReleaseRace {
  private static final Duration TURN = Duration.ofMillis(60);

  /**
   * Some placements. It is sent to the release's class loader, so it uses only the release's API.
   */
  record Case(String key, Subject subject, PodTrace trace, boolean churns) implements Serializable {
    Supplier<Round> rounds() {
      return churns
          ? new Churn(subject.policy(), trace)::nextRound
          : () -> new GpuSchedRound(subject.policy(), trace);
    }
  }

  private ReleaseRace() {}

  static void run(Figures figures, PodTrace pods, PodTrace whole, String releasedClassPath)
      throws IOException, ReflectiveOperationException {
    figures.heading("Placements a second, beside the release");
    List<URL> urls = new ArrayList<>();
    for (String entry : Splitter.on(File.pathSeparator).split(releasedClassPath)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (URLClassLoader released =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      List<Case> cases = new ArrayList<>();
      for (Subject subject : Subject.values()) {
        cases.add(new Case(subject.key + "Whole", subject, pods.wholeGpus(), false));
        cases.add(new Case(subject.key + "Fractional", subject, pods, false));
        cases.add(new Case(subject.key + "AllDifferent", subject, pods.allDifferent(), false));
        cases.add(new Case(subject.key + "Churn", subject, whole, true));
      }
      Race race = new Race();
      for (Case one : cases) {
        race.enter(one.key + "Today", 30, one.rounds());
        race.enter(one.key + "Released", 30, roundsIn(released, one));
      }
      Map<String, Race.Result> results = race.run(15, TURN);
      for (Case one : cases) {
        double today = requireNonNull(results.get(one.key + "Today")).rate();
        double before = requireNonNull(results.get(one.key + "Released")).rate();
        figures.add(one.key + "Today", one.key + ", today", today);
        figures.add(one.key + "Released", one.key + ", released", before);
        figures.add(one.key + "OverReleased", one.key + ", today over released", today / before);
      }
    }
  }

  private static Supplier<Round> roundsIn(ClassLoader loader, Case one)
      throws IOException, ReflectiveOperationException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
      stream.writeObject(one);
    }
    Supplier<?> rounds =
        (Supplier<?>)
            loader
                .loadClass(Receiver.class.getName())
                .getMethod("rounds", byte[].class)
                .invoke(null, (Object) bytes.toByteArray());
    return () -> ((IntSupplier) rounds.get())::getAsInt;
  }

  /** Runs in the release's class loader, and answers in types that both loaders share. */
  public static final class Receiver {
    private Receiver() {}

    /** Returns the rounds of a serialized case. */
    public static Supplier<IntSupplier> rounds(byte[] bytes)
        throws IOException, ClassNotFoundException {
      Case one = (Case) new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject();
      Supplier<Round> rounds = one.rounds();
      return () -> rounds.get()::place;
    }
  }
}
