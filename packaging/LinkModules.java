import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.attribute.ModuleHashesAttribute;
import java.lang.classfile.attribute.ModuleResolutionAttribute;
import java.lang.module.Configuration;
import java.lang.module.ModuleFinder;
import java.lang.module.ResolvedModule;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/**
 * Links some modules of the running JDK into a smaller image: {@code LinkModules WORK_DIR MODULE,MODULE}.
 *
 * <p>The pinned JDK ships no JMOD files, so the modules are first copied out of its own image. The result, in
 * {@code WORK_DIR/image}, holds classes only; the native files are copied separately.
 */
final class LinkModules {
    /** Classes that an earlier jlink generated, and that this one generates again. */
    private static final Pattern GENERATED = Pattern.compile(
            "jdk/internal/module/SystemModules\\$.*|java/lang/invoke/BoundMethodHandle\\$Species_(?!L\\.class).*");

    private LinkModules() {}

    public static void main(String[] args) throws IOException {
        Path modules = Path.of(args[0], "modules");
        Configuration needed =
                Configuration.empty().resolve(ModuleFinder.ofSystem(), ModuleFinder.of(), List.of(args[1].split(",")));
        for (ResolvedModule module : needed.modules()) {
            copy(Path.of(URI.create("jrt:/" + module.name())), modules.resolve(module.name()));
        }
        String[] options = {"--module-path", modules.toString(), "--add-modules", args[1], "--output", args[0] + "/image"};
        System.exit(ToolProvider.findFirst("jlink").orElseThrow().run(System.out, System.err, options));
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String name = from.relativize(file).toString();
                if (!GENERATED.matcher(name).matches()) {
                    byte[] bytes = Files.readAllBytes(file);
                    Files.createDirectories(to.resolve(name).getParent());
                    Files.write(to.resolve(name), name.equals("module-info.class") ? plain(bytes) : bytes);
                }
            }
        }
    }

    /**
     * Drops the hashes of the JMOD files, which no longer exist, and the incubator mark, which would print a warning
     * at each start and turn off the archived module graph.
     */
    private static byte[] plain(byte[] moduleInfo) {
        ClassFile classFile = ClassFile.of();
        return classFile.transformClass(
                classFile.parse(moduleInfo),
                ClassTransform.dropping(
                        part -> part instanceof ModuleHashesAttribute || part instanceof ModuleResolutionAttribute));
    }
}
