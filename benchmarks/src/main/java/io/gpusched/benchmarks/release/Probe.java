package io.gpusched.benchmarks.release;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;

/**
 * A measurement that is sent to a JVM of its own. It may run against the released jars, so it must
 * use only API that the release has too.
 */
public interface Probe extends Serializable {
  /** Measures, and gives each figure as soon as it is known, in case time runs out. */
  void measure(Output output);

  /** Takes a probe's figures. */
  interface Output {
    /** Takes one figure, in place of any that had its key. The key follows the case's name. */
    void add(String key, String label, double value);
  }

  /** Runs the probe that comes on standard input, and prints a line for each figure. */
  static void main(String[] args) throws IOException, ClassNotFoundException {
    Probe probe = (Probe) new ObjectInputStream(System.in).readObject();
    probe.measure(
        (key, label, value) -> System.out.println(new Figure(key, label, value).toLine()));
  }

  /** Returns false if it uses what the released library lacks. */
  default boolean runsOnRelease() {
    return true;
  }
}
