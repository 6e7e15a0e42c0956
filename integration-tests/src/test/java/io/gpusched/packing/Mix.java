package io.gpusched.packing;

import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.Random;

/** Made-up populations of jobs. */
enum Mix {
  SINGLE_GPUS,
  SHARES,
  WHOLE_NODES,
  GANGS,
  MEMORY_SLICES,
  /** Shares, one or several GPUs, and work with none. */
  EVERYTHING,
  /** As {@link #EVERYTHING}, with a quarter of the single-GPU jobs tied to a model. */
  CHOOSY,
  /** As {@link #EVERYTHING}, with no two jobs alike. */
  ALL_DIFFERENT;

  private static final int[] SHARE_MILLIS = {100, 125, 250, 333, 500, 600, 750};

  Workload.Builder draw(Random random) {
    return switch (this) {
      case SINGLE_GPUS -> job(random, GpuClaim.whole(1), 1, 1);
      case SHARES -> share(random, SHARE_MILLIS[random.nextInt(SHARE_MILLIS.length)]);
      case WHOLE_NODES -> several(random, random.nextInt(3) == 0 ? 4 : 8, 1);
      case GANGS -> several(random, 1 << random.nextInt(4), 1 + random.nextInt(4));
      case MEMORY_SLICES -> {
        GpuClaim slice =
            GpuClaim.builder().share(0.1).memory(4 * (1 + random.nextInt(6)) + "Gi").build();
        yield job(random, slice, 0.2, 1);
      }
      case EVERYTHING -> {
        int dice = random.nextInt(100);
        yield dice < 10
            ? Workload.builder("job").replica(resources(random, 1).build())
            : dice < 15
                ? several(random, 2 << random.nextInt(3), 1)
                : (dice < 50 ? SINGLE_GPUS : SHARES).draw(random);
      }
      case CHOOSY ->
          random.nextInt(4) > 0
              ? EVERYTHING.draw(random)
              : SINGLE_GPUS
                  .draw(random)
                  .constraints(
                      Constraints.builder()
                          .gpuModels(random.nextBoolean() ? "T4" : "H100")
                          .build());
      case ALL_DIFFERENT -> {
        Request like = EVERYTHING.draw(random).build().replicas().get(0);
        Request.Builder request =
            like.toBuilder()
                .cpu((long) (like.resources().cpuMillis() * (0.5 + random.nextDouble() / 2)) + "m")
                .memory(Long.toString(like.resources().memoryBytes() - random.nextInt(1 << 28)));
        if (like.gpuMillis() % 1000 != 0) {
          request.gpus(0).claim(GpuClaim.builder().shareMillis(50 + random.nextInt(900)).build());
        }
        yield Workload.builder("job").replica(request.build());
      }
    };
  }

  private static Workload.Builder share(Random random, int millis) {
    return job(random, GpuClaim.builder().shareMillis(millis).build(), millis / 1000.0, 1);
  }

  /** These ask for less beside each GPU, so that they fit a node. */
  private static Workload.Builder several(Random random, int gpus, int replicas) {
    return job(random, GpuClaim.whole(gpus), 0.6 * gpus, replicas);
  }

  private static Workload.Builder job(Random random, GpuClaim claim, double size, int replicas) {
    return Workload.builder("job").replicas(replicas, resources(random, size).claim(claim).build());
  }

  private static Request.Builder resources(Random random, double size) {
    return Request.builder()
        .cpu(Math.round(size * (2000 + 4000 * random.nextInt(5))) + "m")
        .memory(Math.round(size * (16_384 << random.nextInt(4))) + "Mi");
  }
}
