package io.gpusched.gate;

/** A GPU in exclusive-process mode belongs to another process. */
public final class GpuOwnedException extends GateException {
  private static final long serialVersionUID = 1L;

  /** The name of a client of the owning process. */
  private final String ownerName;

  /** The owning process's id. */
  private final long ownerPid;

  /** Creates one whose message names the GPU, its mode and its owner. */
  public GpuOwnedException(String gpuId, String ownerName, long ownerPid) {
    super(
        "GPU "
            + gpuId
            + " is in exclusive-process mode and is owned by '"
            + ownerName
            + "' (pid "
            + ownerPid
            + "); no other process can use it until that one lets go");
    this.ownerName = ownerName;
    this.ownerPid = ownerPid;
  }

  /** Returns the name of a client of the owning process. */
  public String ownerName() {
    return ownerName;
  }

  /** Returns the owner's process id as that process sees it. */
  public long ownerPid() {
    return ownerPid;
  }
}
