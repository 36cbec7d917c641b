<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.commjob</groupId>
    <artifactId>commjob-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>commjob-client</artifactId>
  <description>The Java API that apps call</description>

  <dependencies>
    <dependency>
      <groupId>io.commjob</groupId>
      <artifactId>commjob-channel</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
