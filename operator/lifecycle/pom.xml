<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.commjob</groupId>
    <artifactId>commjob-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>commjob-lifecycle</artifactId>
  <description>The pure rules of a job's life</description>

  <dependencies>
    <dependency>
      <groupId>io.commjob</groupId>
      <artifactId>commjob-crds</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.commjob</groupId>
      <artifactId>commjob-control</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-yaml</artifactId>
      <version>2.20.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
