package io.gpusched.selfcheck;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** A small kernel whose running time can be chosen and whose answer can be checked. */
final class Kernel {
  private static final int BLOCKS = 128;
  private static final int THREADS = 256;
  private static final int MAX_STEPS = 1 << 28;

  static {
    System.loadLibrary("kernel");
  }

  private Kernel() {}

  /** Returns the UUIDs of CUDA's devices by ordinal, without NVML's "GPU-" or "MIG-". */
  static List<String> uuids() {
    List<String> uuids = new ArrayList<>();
    int count = initialize();
    for (int ordinal = 0; ordinal < count; ordinal++) {
      byte[] bytes = new byte[16];
      readUuid(ordinal, bytes);
      ByteBuffer uuid = ByteBuffer.wrap(bytes);
      uuids.add(new UUID(uuid.getLong(), uuid.getLong()).toString());
    }
    return uuids;
  }

  /** Returns an id of NVML's as {@link #uuids()} spells it. */
  static String uuidOf(String gpuId) {
    return gpuId.substring(gpuId.indexOf('-') + 1);
  }

  /** Opens a GPU for this process. Call it once. */
  static Kernel on(String gpuId) throws IOException {
    int ordinal = uuids().indexOf(uuidOf(gpuId));
    if (ordinal < 0) {
      throw new IllegalStateException("CUDA does not show " + gpuId);
    }
    load(ordinal, Scene.ptx());
    return new Kernel();
  }

  /** Runs the kernel, waits for it, and returns its answer. */
  int run(int seed, int steps) {
    return launch(BLOCKS, THREADS, seed, steps);
  }

  /** Returns about how many steps take {@code time} while nothing else uses the GPU. */
  int stepsFor(Duration time) {
    for (int steps = 1024; ; steps *= 2) {
      long fastest = Long.MAX_VALUE;
      for (int attempt = 0; attempt < 20; attempt++) {
        long start = System.nanoTime();
        run(attempt, steps);
        fastest = Math.min(fastest, System.nanoTime() - start);
      }
      if (fastest >= time.toNanos() || steps == MAX_STEPS) {
        return (int) Math.max(1, Math.min(MAX_STEPS, steps * time.toNanos() / fastest));
      }
    }
  }

  /** Returns the right answer, by composing the kernel's step with itself. */
  static int expected(int seed, int steps) {
    int times = 1;
    int plus = 0;
    for (int bit = 31; bit >= 0; bit--) {
      plus = plus * times + plus;
      times *= times;
      if ((steps >>> bit & 1) == 1) {
        times *= 1_664_525;
        plus = plus * 1_664_525 + 1_013_904_223;
      }
    }
    int answer = 0;
    for (int thread = 0; thread < BLOCKS * THREADS; thread++) {
      answer ^= (seed + thread) * times + plus;
    }
    return answer;
  }

  private static native int initialize();

  private static native void readUuid(int ordinal, byte[] out);

  private static native void load(int ordinal, String ptx);

  private static native int launch(int blocks, int threads, int seed, int steps);
}
