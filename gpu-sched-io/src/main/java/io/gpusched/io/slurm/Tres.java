package io.gpusched.io.slurm;

import io.gpusched.io.text.Names;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Amounts by the names of Slurm's trackable resources: {@code cpu}, {@code mem} in MiB, {@code
 * node}, {@code gres/gpu} and, for one type of these, {@code gres/gpu:a100}.
 */
record Tres(Map<String, Long> amounts) {
  static final String CPU = "cpu";
  static final String MEMORY = "mem";
  static final String NODE = "node";
  static final String GPU = "gres/gpu";
  static final String SHARD = "gres/shard";
  static final String MPS = "gres/mps";

  private static final Set<String> USED = Set.of(CPU, MEMORY, NODE, GPU, SHARD, MPS);
  private static final String UNITS = "KMGTP";
  private static final long MOST = 1L << 40;
  private static final Pattern AMOUNT =
      Pattern.compile("(?i)(\\d{1,18}(?:\\.\\d{1,9})?)([KMGTP]?)");
  private static final Pattern SOCKETS = Pattern.compile("\\((?:S|IDX):[^()]*+\\)");
  private static final Pattern GRES =
      Pattern.compile("([^:()=\\s]++)(?::(?!\\d++[KMGTP]?$)([^:()=\\s]++))?(?::(\\d++[KMGTP]?))?");

  /** Reads {@code cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=62.50G,node=1}. */
  static Tres parse(String text) {
    Map<String, Long> amounts = new LinkedHashMap<>();
    for (String item : text.isEmpty() ? new String[0] : text.split(",", -1)) {
      int equals = item.indexOf('=');
      if (equals <= 0 || equals == item.length() - 1) {
        throw new IllegalArgumentException(
            Names.quote(text) + " is not a list of TRES such as cpu=8,gres/gpu=2,mem=64G,node=1");
      }
      String[] nameAndType = item.substring(0, equals).strip().split(":", 2);
      String name = nameAndType[0].toLowerCase(Locale.ROOT);
      if (USED.contains(name)) {
        String key = nameAndType.length == 1 ? name : name + ":" + nameAndType[1];
        String number = item.substring(equals + 1).strip();
        if (amounts.put(key, name.equals(MEMORY) ? mebibytes(number) : count(number)) != null) {
          throw new IllegalArgumentException(Names.quote(text) + " gives " + key + " twice");
        }
      }
    }
    return new Tres(amounts);
  }

  /** Reads a node's {@code gpu:a100:4(S:0-1),shard:16}. Here no GPU is counted twice. */
  static Tres parseGres(String text) {
    Map<String, Long> amounts = new LinkedHashMap<>();
    String plain = SOCKETS.matcher(text).replaceAll("").replace(":(null)", "");
    for (String item : isNone(text) ? new String[0] : plain.split(",", -1)) {
      Matcher gres = GRES.matcher(item.strip().replace(":no_consume", ""));
      if (!gres.matches()) {
        throw new IllegalArgumentException(
            Names.quote(text) + " is not a list of GRES such as gpu:a100:4(S:0-1),shard:16");
      }
      String name = "gres/" + gres.group(1).toLowerCase(Locale.ROOT);
      if (USED.contains(name)) {
        long count = gres.group(3) == null ? 1 : count(gres.group(3));
        amounts.merge(name, count, Long::sum);
        if (gres.group(2) != null) {
          amounts.merge(name + ":" + gres.group(2), count, Long::sum);
        }
      }
    }
    return new Tres(amounts);
  }

  /** Returns whether a text is one of Slurm's ways to print an empty list. */
  static boolean isNone(String text) {
    return text.isEmpty() || text.equals("(null)") || text.equals("N/A");
  }

  /** Reads a count, in which Slurm's K stands for 1,024. */
  static long count(String text) {
    return scaled(text, 0);
  }

  /** Reads memory. A bare number counts MiB. */
  static long mebibytes(String text) {
    return scaled(text, 2);
  }

  private static long scaled(String text, int basePower) {
    Matcher amount = AMOUNT.matcher(text);
    if (!amount.matches()) {
      throw new IllegalArgumentException(Names.quote(text) + " is not an amount such as 8 or 64G");
    }
    String unit = amount.group(2).toUpperCase(Locale.ROOT);
    int power = unit.isEmpty() ? 0 : UNITS.indexOf(unit) + 1 - basePower;
    double value = Double.parseDouble(amount.group(1)) * Math.pow(1024, power);
    if (value > MOST) {
      throw new IllegalArgumentException(Names.quote(text) + " is more than any cluster has");
    }
    if (unit.isEmpty() && text.contains(".")) {
      throw new IllegalArgumentException(Names.quote(text) + " is not a whole number");
    }
    return Math.round(value);
  }

  /** Returns the amount of all types. The count without a type includes those that have one. */
  long total(String name) {
    return Math.max(
        amounts.getOrDefault(name, 0L), byType(name).values().stream().reduce(0L, Long::sum));
  }

  /** Returns the amounts that have a type. Slurm records only the types that it is told to. */
  Map<String, Long> byType(String name) {
    Map<String, Long> types = new LinkedHashMap<>();
    amounts.forEach(
        (key, amount) -> {
          if (amount > 0 && key.startsWith(name) && key.startsWith(":", name.length())) {
            types.put(key.substring(name.length() + 1), amount);
          }
        });
    return types;
  }

  /** Returns the amount whose type is not known. */
  long untyped(String name) {
    return total(name) - byType(name).values().stream().reduce(0L, Long::sum);
  }
}
