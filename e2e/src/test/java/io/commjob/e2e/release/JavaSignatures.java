package io.commjob.e2e.release;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The public types of a build, with a line for each supertype and member. */
final class JavaSignatures {
    private static final Pattern CLIENT_CLASS = Pattern.compile("io/commjob/client/[\\w$]+\\.class");
    private static final Pattern MODEL_TYPE = Pattern.compile("io\\.commjob\\.crds\\.[\\w.$]+");

    private JavaSignatures() {}

    /** The package {@code io.commjob.client}, without those below it. */
    static List<String> ofClient(Path root) throws Exception {
        Path jar = root.resolve("dist/inject/java/commjob-client.jar");
        List<String> lines = new ArrayList<>();
        try (URLClassLoader loader = Jars.load(List.of(jar));
                ZipFile entries = new ZipFile(jar.toFile())) {
            for (String file : entries.stream()
                    .map(ZipEntry::getName)
                    .filter(CLIENT_CLASS.asMatchPredicate())
                    .toList()) {
                Class<?> type = loader.loadClass(file.replace(".class", "").replace('/', '.'));
                if (isPublic(type)) {
                    lines.addAll(describe(type));
                }
            }
        }
        return lines;
    }

    /**
     * The class {@code CommJob}, and every type of the model that its signatures lead to. The records' constructors are
     * left out, since each new field of the CRD changes one.
     */
    static List<String> ofModel(Path root) throws Exception {
        List<String> lines = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        Deque<String> pending = new ArrayDeque<>(List.of("io.commjob.crds.CommJob"));
        try (URLClassLoader loader = Jars.load(Jars.in(root.resolve("dist/lib/cli")))) {
            while (!pending.isEmpty()) {
                String name = pending.remove();
                if (seen.add(name)) {
                    Class<?> type = loader.loadClass(name);
                    List<String> own = describe(type).stream()
                            .filter(line -> !(type.isRecord() && line.contains(name + "(")))
                            .toList();
                    lines.addAll(own);
                    MODEL_TYPE.matcher(String.join("\n", own)).results().forEach(used -> pending.add(used.group()));
                }
            }
        }
        return lines;
    }

    private static boolean isPublic(Class<?> type) {
        return type == null || (isVisible(type.getModifiers()) && isPublic(type.getEnclosingClass()));
    }

    private static boolean isVisible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }

    private static List<String> describe(Class<?> type) throws IllegalAccessException {
        List<String> lines = new ArrayList<>(List.of(type.toGenericString()));
        Stream.concat(Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(parent -> !parent.equals(Object.class))
                .forEach(parent -> lines.add("is a " + parent.getTypeName()));
        Stream.<Executable>concat(Stream.of(type.getDeclaredConstructors()), Stream.of(type.getDeclaredMethods()))
                .filter(JavaSignatures::isSurface)
                .forEach(member -> lines.add(member.toGenericString().replace("synchronized ", "")));
        for (Field field : type.getDeclaredFields()) {
            if (isSurface(field)) {
                lines.add(field.toGenericString() + (isConstant(field) ? " = " + field.get(null) : ""));
            }
        }
        String owner = type.getName().substring(type.getPackageName().length() + 1);
        return lines.stream()
                .map(line -> owner + ": " + line.replace(type.getName() + ".", ""))
                .toList();
    }

    private static boolean isSurface(Member member) {
        return isVisible(member.getModifiers()) && !member.isSynthetic();
    }

    /** The compiler copies such a value into the programs that use it. */
    private static boolean isConstant(Field field) {
        return Modifier.isStatic(field.getModifiers())
                && (field.getType().isPrimitive() || field.getType() == String.class);
    }
}
