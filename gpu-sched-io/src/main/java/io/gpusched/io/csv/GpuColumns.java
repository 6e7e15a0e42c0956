package io.gpusched.io.csv;

import io.gpusched.cluster.Node;
import io.gpusched.io.text.Amounts;
import io.gpusched.io.text.Value;
import io.gpusched.request.GpuClaim;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Turns a workload's {@code gpus}, {@code gpu_share}, {@code gpu_milli}, {@code gpu_memory} and
 * {@code mig_profile} into a claim.
 */
final class GpuColumns {
  private static final int WHOLE = 1000;

  private GpuColumns() {}

  /** Returns the row's one claim, or none. */
  static List<GpuClaim> claims(Row row) {
    Optional<Value> profile = row.get("mig_profile");
    return profile.isEmpty() ? onCards(row) : List.of(onInstances(row, profile.get()));
  }

  private static GpuClaim onInstances(Row row, Value profile) {
    for (String column : List.of("gpu_share", "gpu_milli", "gpu_memory")) {
      if (row.get(column).isPresent()) {
        throw profile.fault("cannot go with " + column + ". Give one");
      }
    }
    int count = row.get("gpus").map(cell -> cell.whole(1, Node.MAX_GPUS)).orElse(1);
    return profile.as(name -> GpuClaim.builder().migProfile(name).count(count).build());
  }

  private static List<GpuClaim> onCards(Row row) {
    Optional<Value> gpus = row.get("gpus");
    Optional<Value> fraction = gpus.filter(GpuColumns::isFraction);
    Optional<Value> milli = row.get("gpu_milli");
    List<Value> shares =
        Stream.of(fraction, row.get("gpu_share"), milli).flatMap(Optional::stream).toList();
    if (shares.size() > 1) {
      throw shares
          .get(1)
          .fault("is a second share, after " + shares.get(0).place().label() + ". Give one");
    }
    Optional<Double> share =
        shares.stream()
            .findFirst()
            .map(
                cell ->
                    milli.isPresent()
                        ? cell.whole(0, WHOLE) / (double) WHOLE
                        : cell.asAmount(Amounts::share));
    Optional<Long> memory = row.get("gpu_memory").map(row::bytes);
    // In openb, 1000 thousandths are a whole device and 0 go with no device.
    boolean slice =
        memory.isPresent() || (share.isPresent() && (milli.isEmpty() || share.get() % 1 != 0));
    boolean asksForSome = share.orElse(0.0) > 0 || memory.orElse(0L) > 0;
    int count =
        fraction.isPresent() ? 1 : gpus.map(GpuColumns::count).orElse(slice || asksForSome ? 1 : 0);
    if (count == 0) {
      if (asksForSome) {
        throw gpus.orElseThrow()
            .fault("devices cannot hold the share or memory that this row names");
      }
      return List.of();
    }
    GpuClaim.Builder claim = GpuClaim.builder().count(count).whole(!slice);
    if (slice) {
      claim.share(share.orElse(0.0));
      row.set("gpu_memory", cell -> claim.memoryBytes(memory.orElseThrow()));
    }
    return List.of(claim.build());
  }

  private static boolean isFraction(Value gpus) {
    BigDecimal number = gpus.asAmount(Amounts::number);
    return number.signum() > 0 && number.compareTo(BigDecimal.ONE) < 0;
  }

  private static int count(Value gpus) {
    if (gpus.asAmount(Amounts::number).stripTrailingZeros().scale() > 0) {
      throw gpus.fault(
          "is neither whole devices nor a share below 1. For a share of several, add gpu_share");
    }
    return gpus.whole(0, Node.MAX_GPUS);
  }
}
