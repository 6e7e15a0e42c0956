package io.gpusched.examples.runner;

import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;

/** A shell command, and how much of a GPU or how many it needs. A larger priority wins. */
record ShellJob(int priority, Request request, String command) {
  /**
   * Reads {@code PRIORITY GPUS COMMAND}. GPUS is a whole number, a share of one GPU such as 0.5, or
   * GPU memory such as 10Gi.
   */
  static ShellJob parse(String line) {
    String[] fields = line.strip().split("\\s+", 3);
    if (fields.length < 3 || !fields[0].matches("-?\\d{1,9}")) {
      throw new IllegalArgumentException("expected PRIORITY GPUS COMMAND, as in: 5 2 ./train.sh");
    }
    return new ShellJob(Integer.parseInt(fields[0]), request(fields[1]), fields[2]);
  }

  private static Request request(String gpus) {
    if (gpus.matches("\\d{1,9}")) {
      return Request.gpus(Integer.parseInt(gpus));
    }
    if (gpus.matches("0?\\.\\d+")) {
      return Request.of(GpuClaim.share(Double.parseDouble(gpus)));
    }
    if (gpus.matches(".*[MG]i?")) {
      return Request.of(GpuClaim.memory(gpus));
    }
    throw new IllegalArgumentException("GPUS must be such as 2, 0.5 or 10Gi, but is " + gpus);
  }
}
