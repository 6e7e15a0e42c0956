package io.gpusched.io.slurm;

import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The columns of sacct that are read. */
enum SacctField {
  JOB_ID("JobID", "\\d++(?:_\\d++|_\\[[^\\]]*+]?|\\+\\d++)?(?:\\.\\S++)?"),
  JOB_ID_RAW("JobIDRaw", "\\d++(?:\\.\\S++)?"),
  USER("User", Shapes.WORD),
  ACCOUNT("Account", Shapes.ANY),
  PARTITION("Partition", Shapes.WORD),
  SUBMIT("Submit", Shapes.TIME),
  ELIGIBLE("Eligible", Shapes.TIME),
  START("Start", Shapes.TIME),
  END("End", Shapes.TIME),
  ELAPSED("Elapsed", "[\\d:-]++"),
  ELAPSED_RAW("ElapsedRaw", "\\d++"),
  TIME_LIMIT("Timelimit", Shapes.WORD),
  TIME_LIMIT_RAW("TimelimitRaw", Shapes.WORD),
  STATE("State", "[A-Z_]++(?: by \\d++)?"),
  NODE_LIST("NodeList", "\\S*+|None assigned"),
  NODES("NNodes", "[\\d.]++K?"),
  REQ_TRES("ReqTRES", Shapes.TRES),
  ALLOC_TRES("AllocTRES", Shapes.TRES),
  CLUSTER("Cluster", Shapes.WORD),
  CONSTRAINTS("Constraints", Shapes.ANY);

  private static final class Shapes {
    static final String ANY = "(?s).*+";
    static final String WORD = "\\S*+";
    static final String TIME = "\\d{4}[\\d:T+-]++|Unknown|None";
    static final String TRES = "|[^=]++=.*+";
  }

  private final String title;
  private final Pattern shape;

  SacctField(String title, String shape) {
    this.title = title;
    this.shape = Pattern.compile(shape);
  }

  static Optional<SacctField> named(String header) {
    return Stream.of(values()).filter(field -> field.title.equalsIgnoreCase(header)).findFirst();
  }

  /** Returns whether a text looks like what sacct prints in this column. */
  boolean fits(String text) {
    return shape.matcher(text).matches();
  }

  @Override
  public String toString() {
    return title;
  }
}
