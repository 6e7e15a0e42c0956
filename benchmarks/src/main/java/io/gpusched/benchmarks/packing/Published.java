package io.gpusched.benchmarks.packing;

import io.gpusched.io.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The allocation that Weng et al. published for one workload, in percent. */
record Published(double bestFitAt130, double fgdAt100, double fgdAt130) {
  private static final String HEADER = "workload,best_fit_at_130,fgd_at_100,fgd_at_130";

  /** Reads the results by workload, or none if the file is not there. */
  static Map<String, Published> read(Path file) throws IOException {
    Map<String, Published> results = new HashMap<>();
    List<String> lines = Files.exists(file) ? Files.readAllLines(file) : List.of(HEADER);
    if (lines.isEmpty() || !lines.get(0).equals(HEADER)) {
      throw new BadInputException(file + ":1: the header must be " + HEADER);
    }
    for (int line = 1; line < lines.size(); line++) {
      if (!lines.get(line).matches("[^,]+(,\\d+(\\.\\d+)?){3}")) {
        throw new BadInputException(
            file + ":" + (line + 1) + ": expected a name and three numbers");
      }
      String[] cells = lines.get(line).split(",", -1);
      results.put(
          cells[0],
          new Published(
              Double.parseDouble(cells[1]),
              Double.parseDouble(cells[2]),
              Double.parseDouble(cells[3])));
    }
    return results;
  }
}
