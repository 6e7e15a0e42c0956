package io.gpusched.model;

import io.gpusched.scheduler.Scheduler;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Puts a test between a scheduler and its caller. */
public final class Intercepted {
  /** Sees each call, and decides what it returns. */
  public interface Interceptor {
    Object intercept(String method, List<Object> arguments, Supplier<Object> call);
  }

  private Intercepted() {}

  public static Scheduler scheduler(Scheduler target, Interceptor interceptor) {
    InvocationHandler handler =
        (proxy, method, arguments) ->
            interceptor.intercept(
                method.getName(),
                arguments == null ? List.of() : List.of(arguments),
                () -> invoke(target, method, arguments));
    return (Scheduler)
        Proxy.newProxyInstance(
            Scheduler.class.getClassLoader(), new Class<?>[] {Scheduler.class}, handler);
  }

  /** Makes a call that was intercepted on another scheduler. */
  public static Object call(Scheduler target, String name, List<Object> arguments) {
    Method method =
        Stream.of(Scheduler.class.getMethods())
            .filter(
                one -> one.getName().equals(name) && one.getParameterCount() == arguments.size())
            .findFirst()
            .orElseThrow();
    return invoke(target, method, arguments.toArray());
  }

  private static Object invoke(Scheduler target, Method method, Object[] arguments) {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof RuntimeException cause
          ? cause
          : new IllegalStateException(e.getCause());
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
