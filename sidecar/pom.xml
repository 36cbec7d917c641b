<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.commjob</groupId>
    <artifactId>commjob-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>commjob-sidecar</artifactId>
  <description>Serves the ranks of one pod</description>

  <dependencies>
    <dependency>
      <groupId>io.commjob</groupId>
      <artifactId>commjob-channel</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.commjob</groupId>
      <artifactId>commjob-control</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.commjob</groupId>
      <artifactId>commjob-engine</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.commjob</groupId>
      <artifactId>commjob-ucx</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.commjob</groupId>
      <artifactId>commjob-libfabric</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <version>${micrometer.version}</version>
    </dependency>
  </dependencies>
</project>
