<?xml version="1.0" encoding="UTF-8"?>
<!-- The archive that users install. Every mode is given, so that the builder's umask plays no part. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0"
          xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <!-- These are empty. A folder with no entry of its own would get the umask of whoever unpacks it. -->
  <fileSets>
    <fileSet>
      <directory>src/main/sh</directory>
      <excludes><exclude>gpu-sched</exclude></excludes>
      <outputDirectory>./</outputDirectory>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>src/main/sh</directory>
      <excludes><exclude>gpu-sched</exclude></excludes>
      <outputDirectory>bin</outputDirectory>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>src/main/sh</directory>
      <excludes><exclude>gpu-sched</exclude></excludes>
      <outputDirectory>completion</outputDirectory>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>src/main/sh</directory>
      <excludes><exclude>gpu-sched</exclude></excludes>
      <outputDirectory>lib</outputDirectory>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>

  <files>
    <file>
      <source>src/main/sh/gpu-sched</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
      <lineEnding>unix</lineEnding>
    </file>
    <file>
      <source>${project.build.directory}/completion.bash</source>
      <outputDirectory>completion</outputDirectory>
      <destName>gpu-sched.bash</destName>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>../LICENSE</source>
      <fileMode>0644</fileMode>
    </file>
  </files>

  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <fileMode>0644</fileMode>
      <!-- Of all the native libraries, only those for Linux on x86-64 reach NVML. -->
      <excludes>
        <exclude>org.bytedeco:*:jar:linux-arm64:*</exclude>
        <exclude>org.bytedeco:*:jar:windows-x86_64:*</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
