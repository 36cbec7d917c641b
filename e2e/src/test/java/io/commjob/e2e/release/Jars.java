package io.commjob.e2e.release;

import io.commjob.e2e.harness.Folders;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;

/** Loads a build's classes apart from the test's own, which include today's client. Only picocli is shared. */
final class Jars {
    private Jars() {}

    static List<Path> in(Path folder) {
        return Folders.list(folder).stream()
                .filter(file -> file.toString().endsWith(".jar"))
                .toList();
    }

    static URLClassLoader load(List<Path> jars) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (Path jar : jars) {
            urls.add(jar.toUri().toURL());
        }
        ClassLoader parent = new ClassLoader(ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (!name.startsWith("picocli.")) {
                    throw new ClassNotFoundException(name);
                }
                return CommandLine.class.getClassLoader().loadClass(name);
            }
        };
        return new URLClassLoader(urls.toArray(URL[]::new), parent);
    }
}
