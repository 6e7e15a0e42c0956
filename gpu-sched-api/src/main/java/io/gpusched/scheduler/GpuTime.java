package io.gpusched.scheduler;

/**
 * The GPU time that one user has had in one queue on one model. Immutable. Only the library
 * implements this interface.
 */
public interface GpuTime {
  /** Returns the path of the queue that the workloads named. */
  String queue();

  /** Returns the user, which is empty for work that names none. */
  String user();

  /** Returns the GPU model, which is empty for devices that have none. */
  String model();

  /** Returns the hours, in which a part of a GPU counts as what its queue is charged. */
  double gpuHours();
}
