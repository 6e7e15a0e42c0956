# From the project's root: docker build -f deploy/Dockerfile -t gpu-sched:0.1.0 .
FROM maven:3.9-eclipse-temurin-17 AS build
COPY . /src
WORKDIR /src
# The scheduler never opens a GPU, so NVML's native libraries stay out of the image.
RUN mvn -B -q -Dquick -DskipTests -Dlauncher.lib=/app -Djavacpp.platform=linux-x86_64 \
      -pl gpu-sched-cli -am package \
 && cp gpu-sched-cli/target/gpu-sched-cli-*.jar /app \
 && rm -f /app/cuda-* /app/javacpp-*-linux-*

FROM eclipse-temurin:17-jre
COPY --from=build /app /app
USER 65532
# The scheduler waits on the API server, so the optimizing compiler costs it more than it saves.
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=75", "-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData", \
            "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", "/app/*", "io.gpusched.cli.Main"]
CMD ["kubernetes"]
