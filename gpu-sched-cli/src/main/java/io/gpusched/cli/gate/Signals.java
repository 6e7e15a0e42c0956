package io.gpusched.cli.gate;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.function.IntConsumer;

/**
 * Catches signals to this process. {@code sun.misc.Signal} is kept in the JDK for this purpose, and
 * is reached by reflection because naming it draws a warning that cannot be turned off.
 */
final class Signals {
  private Signals() {}

  /** Gives {@code handler} the signal's number, on a new thread, each time that it arrives. */
  static void handle(String name, IntConsumer handler) {
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Object signal = signalType.getConstructor(String.class).newInstance(name);
      int number = (Integer) signalType.getMethod("getNumber").invoke(signal);
      Runnable action = () -> handler.accept(number);
      MethodHandle run =
          MethodHandles.publicLookup()
              .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
              .bindTo(action);
      signalType
          .getMethod("handle", signalType, handlerType)
          .invoke(
              null,
              signal,
              MethodHandleProxies.asInterfaceInstance(
                  handlerType, MethodHandles.dropArguments(run, 0, signalType)));
    } catch (InvocationTargetException keptByTheJvm) {
      // As with -Xrs. The signal then does what it does to any Java program.
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("run needs the JDK module jdk.unsupported", e);
    }
  }
}
