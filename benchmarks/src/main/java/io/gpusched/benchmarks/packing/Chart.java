package io.gpusched.benchmarks.packing;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;

/** An SVG chart of allocation against demand, over the range in which policies differ. */
final class Chart {
  private static final int LEFT = 60;
  private static final int RIGHT = 560;
  private static final int TOP = 50;
  private static final int BOTTOM = 370;
  private static final int LEAST_DEMAND = 70;
  private static final int LEAST_ALLOCATED = 70;
  private static final String INK = "#333";

  private final StringBuilder svg = new StringBuilder();
  private int legendLines;

  Chart(String title) {
    add("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 800 420' font-family='sans-serif'");
    add(" font-size='13'><title>%s</title>", title);
    add("<rect width='800' height='420' fill='white'/>");
    text(LEFT, 28, "start", title);
    for (int demand = LEAST_DEMAND; demand <= FillCurve.FINAL_DEMAND; demand += 10) {
      add("<path d='M%.1f %dV%d' stroke='#e4e4e4'/>", x(demand), TOP, BOTTOM);
      text(x(demand), BOTTOM + 18, "middle", Integer.toString(demand));
    }
    for (int allocated = LEAST_ALLOCATED; allocated <= 100; allocated += 5) {
      add("<path d='M%d %.1fH%d' stroke='#e4e4e4'/>", LEFT, y(allocated), RIGHT);
      text(LEFT - 8, y(allocated) + 4, "end", Integer.toString(allocated));
    }
    text((LEFT + RIGHT) / 2.0, BOTTOM + 40, "middle", "GPU demand so far, % of capacity");
    add("<g transform='rotate(-90)'>");
    text(-(TOP + BOTTOM) / 2.0, 20, "middle", "GPU capacity allocated, %");
    add("</g>");
  }

  /** Draws a policy's curve. */
  void line(String name, String colour, FillCurve curve) {
    StringBuilder points = new StringBuilder();
    for (int demand = LEAST_DEMAND; demand <= FillCurve.FINAL_DEMAND; demand++) {
      if (curve.allocatedAt(demand) >= LEAST_ALLOCATED - 0.1) {
        points.append(
            String.format(Locale.ROOT, "%.1f,%.1f ", x(demand), y(curve.allocatedAt(demand))));
      }
    }
    add("<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>", points, colour);
    double y = legend(name, curve.allocatedAt(FillCurve.FINAL_DEMAND));
    add("<path d='M%d %.1fh18' stroke='%s' stroke-width='3'/>", RIGHT + 20, y, colour);
  }

  /** Marks a published figure. The one at the final demand also gets a line in the legend. */
  void point(String name, String colour, int demand, double allocated) {
    dot(x(demand), y(allocated), colour);
    if (demand == FillCurve.FINAL_DEMAND) {
      dot(RIGHT + 29, legend(name, allocated), colour);
    }
  }

  String toSvg() {
    return svg + "</svg>\n";
  }

  private double legend(String name, double allocated) {
    double y = TOP + 10 + 24.0 * legendLines++;
    text(RIGHT + 46, y + 4, "start", String.format(Locale.ROOT, "%s: %.1f", name, allocated));
    return y;
  }

  private void dot(double x, double y, String colour) {
    add("<circle cx='%.1f' cy='%.1f' r='4' fill='%s'/>", x, y, colour);
  }

  private void text(double x, double y, String anchor, String words) {
    add("<text x='%.1f' y='%.1f' text-anchor='%s' fill='%s'>%s</text>", x, y, anchor, INK, words);
  }

  @FormatMethod
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }

  private static double x(int demand) {
    return LEFT
        + (RIGHT - LEFT)
            * (demand - LEAST_DEMAND)
            / (double) (FillCurve.FINAL_DEMAND - LEAST_DEMAND);
  }

  private static double y(double allocated) {
    return BOTTOM - (BOTTOM - TOP) * (allocated - LEAST_ALLOCATED) / (100 - LEAST_ALLOCATED);
  }
}
