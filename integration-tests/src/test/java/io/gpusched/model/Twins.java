package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import io.gpusched.core.Schedulers;
import io.gpusched.io.json.SchedulerJson;
import io.gpusched.scheduler.Scheduler;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Makes every call on two schedulers, and requires the same answer of both. One of them is now and
 * then saved as JSON and replaced by what is loaded from that.
 */
public final class Twins {

  /** A loaded scheduler may spare a wake-up, and these have no equality. */
  private static final Set<String> NOT_COMPARED =
      Set.of("nextWakeUp", "state", "preview", "pending");

  private static final Set<String> QUESTIONS =
      Sets.union(NOT_COMPARED, Set.of("snapshot", "stats", "node", "allocation"));

  private final Schedulers.Builder settings;
  private final SchedulerJson json;
  private final Random random;
  private Scheduler loaded;

  private Twins(Schedulers.Builder settings, SchedulerJson json, long seed) {
    this.json = json;
    this.settings = settings;
    random = new Random(seed);
    loaded = settings.build();
  }

  public static Scheduler of(Schedulers.Builder settings, SchedulerJson json, long seed) {
    Twins twins = new Twins(settings, json, seed);
    return Intercepted.scheduler(settings.build(), twins::both);
  }

  private Object both(String method, List<Object> arguments, Supplier<Object> call) {
    if (!QUESTIONS.contains(method) && random.nextInt(20) == 0) {
      String saved = json.write(loaded.state());
      loaded = settings.build(json.readState(saved));
      assertThat(json.write(loaded.state())).as("a state that is saved again").isEqualTo(saved);
    }
    Object result = call.get();
    if (!NOT_COMPARED.contains(method)) {
      assertThat(Intercepted.call(loaded, method, arguments))
          .as("%s of the loaded one", method)
          .isEqualTo(result);
    }
    return result;
  }
}
