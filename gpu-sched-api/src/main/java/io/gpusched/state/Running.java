package io.gpusched.state;

import io.gpusched.workload.Allocation;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An allocation, with what only the scheduler knows of it.
 *
 * @param meteredUntil up to when its GPU time is counted, if not up to its start
 * @param windingDown whether a replica has finished by itself
 * @param standIn the step that stands in for its minimum, if all of that is lost
 * @param formerModels the GPU models of lost replicas, by the position of their group
 * @param guessedDevices where the replicas that name no devices are taken to be, by claim
 * @param marks those of its parts that have any
 */
public record Running(
    Allocation allocation,
    Age age,
    boolean insistsOnPreference,
    @Nullable Instant meteredUntil,
    boolean windingDown,
    @Nullable Integer standIn,
    Map<Integer, String> formerModels,
    Map<Integer, List<List<String>>> guessedDevices,
    List<Marks> marks) {
  /**
   * What has happened to one part.
   *
   * @param shieldedUntil until when it is no victim, because it could not be stopped
   */
  public record Marks(Part part, @Nullable Instant shieldedUntil, boolean stalledAReservation) {}
}
