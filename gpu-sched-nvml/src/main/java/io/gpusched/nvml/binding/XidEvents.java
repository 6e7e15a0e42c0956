package io.gpusched.nvml.binding;

import static io.gpusched.nvml.binding.NativeLibrary.call;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.bytedeco.cuda.global.nvml;
import org.bytedeco.cuda.nvml.nvmlDevice_st;
import org.bytedeco.cuda.nvml.nvmlEventData_t;
import org.bytedeco.cuda.nvml.nvmlEventSet_st;

/** The XID errors of some cards, from the time that each was added. Not thread-safe. */
public final class XidEvents implements AutoCloseable {
  /** The GPU instance of an error that concerns a whole card. */
  public static final int WHOLE_CARD = -1;

  /**
   * One error.
   *
   * @param gpuInstance the MIG partition that it concerns, or {@link #WHOLE_CARD}
   */
  public record Xid(String cardId, int gpuInstance, long number) {}

  private final nvmlEventSet_st set = new nvmlEventSet_st();
  private final Map<Long, String> cardIds = new HashMap<>();

  XidEvents() throws NvmlFailure {
    call("nvmlEventSetCreate", () -> nvml.nvmlEventSetCreate(set));
  }

  /** Starts recording the errors of a card. */
  public void add(String cardId, Handle card) throws NvmlFailure {
    call(
        "nvmlDeviceRegisterEvents",
        () -> nvml.nvmlDeviceRegisterEvents(card.device, nvml.nvmlEventTypeXidCriticalError, set));
    cardIds.put(card.device.address(), cardId);
  }

  /** Waits for the next error. It may return empty before the time is up. */
  public Optional<Xid> next(int timeoutMillis) throws NvmlFailure {
    try (nvmlEventData_t event = new nvmlEventData_t()) {
      event.zero();
      call("nvmlEventSetWait_v2", () -> nvml.nvmlEventSetWait_v2(set, event, timeoutMillis));
      nvmlDevice_st card = event.device();
      if (card == null || event.eventType() != nvml.nvmlEventTypeXidCriticalError) {
        return Optional.empty();
      }
      return Optional.ofNullable(cardIds.get(card.address()))
          .map(id -> new Xid(id, event.gpuInstanceId(), event.eventData()));
    } catch (NvmlFailure e) {
      if (e.status() == nvml.NVML_ERROR_TIMEOUT) {
        return Optional.empty();
      }
      throw e;
    }
  }

  @Override
  public void close() throws NvmlFailure {
    call("nvmlEventSetFree", () -> nvml.nvmlEventSetFree(set));
  }
}
