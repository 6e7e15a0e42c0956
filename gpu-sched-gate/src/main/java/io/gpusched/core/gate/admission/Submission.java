package io.gpusched.core.gate.admission;

import io.gpusched.gate.Permit;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Work that runs once its request is granted, and whose permit is closed for it. */
// Stages made here only pass an outcome on to the result, and nothing can fail them.
@SuppressWarnings("FutureReturnValueIgnored")
final class Submission<T> {
  private final Function<? super Permit, ? extends CompletionStage<T>> work;
  private final CompletableFuture<T> result = new CompletableFuture<>();

  private Submission(Function<? super Permit, ? extends CompletionStage<T>> work) {
    this.work = work;
  }

  static <T> CompletableFuture<T> start(
      Request request, Function<? super Permit, ? extends CompletionStage<T>> work) {
    Submission<T> submission = new Submission<>(work);
    submission.result.whenComplete((value, failure) -> request.withdraw());
    request.outcome().whenCompleteAsync(submission::run, request.dispatcher().workers());
    return submission.result;
  }

  private void run(Permit permit, @Nullable Throwable refusal) {
    if (refusal != null) {
      result.completeExceptionally(refusal);
    } else if (result.isDone()) {
      permit.close();
    } else {
      try {
        Objects.requireNonNull(work.apply(permit), "the work returned null, not a stage")
            .whenComplete((value, failure) -> finish(permit, value, failure));
      } catch (Throwable failure) {
        finish(permit, null, failure);
      }
    }
  }

  private void finish(Permit permit, @Nullable T value, @Nullable Throwable failure) {
    permit.close();
    if (failure == null) {
      result.complete(value);
    } else {
      result.completeExceptionally(failure);
    }
  }
}
