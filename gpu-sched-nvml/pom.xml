<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.gpusched</groupId>
    <artifactId>gpu-sched-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>gpu-sched-nvml</artifactId>
  <name>gpu-sched-nvml</name>
  <description>NVIDIA devices as a DeviceSource.</description>

  <properties>
    <!-- Needs only glibc 2.14, and has the fewest symbols that driver 535 lacks. -->
    <javacpp.version>1.5.11</javacpp.version>
    <cuda.version>12.6-9.5-${javacpp.version}</cuda.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>cuda-platform</artifactId>
      <version>${cuda.version}</version>
      <exclusions>
        <!-- Natives for phones and other hosts that have no NVML. -->
        <exclusion>
          <groupId>org.bytedeco</groupId>
          <artifactId>javacpp-platform</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- module-info requires these two, whatever -Djavacpp.platform selects. -->
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>cuda</artifactId>
      <version>${cuda.version}</version>
      <classifier>linux-x86_64</classifier>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>javacpp</artifactId>
      <version>${javacpp.version}</version>
      <classifier>linux-x86_64</classifier>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.gpusched</groupId>
      <artifactId>gpu-sched-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The tests compile their stand-in for the driver's library into this folder. -->
          <environmentVariables>
            <LD_LIBRARY_PATH>${project.build.testOutputDirectory}</LD_LIBRARY_PATH>
          </environmentVariables>
          <excludedEnvironmentVariables>CUDA_VISIBLE_DEVICES,CUDA_DEVICE_ORDER</excludedEnvironmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
