package io.commjob.sidecar.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.commjob.control.settings.PodDirectory;
import io.commjob.control.support.AtomicFiles;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/** Writes what the launcher's once.c points mpirun to. The hostfiles are written again for each attempt. */
final class RemoteFiles {
    /** The programs that the agent stands in for. */
    private static final List<String> WRAPPED = List.of("ssh", "horovodrun", "deepspeed");

    private RemoteFiles() {}

    static void write(PodDirectory directory, HostTable hosts, int ownIndex, String ownAddress) throws IOException {
        Path folder = folder(directory.remote());
        file(directory.hostfile(), hosts.hostfile(" slots="));
        file(folder.resolve("hostfile.hydra"), hosts.hostfile(":"));
        file(folder.resolve("alias"), hosts.aliasOf(ownIndex).orElse(""));
        NetworkInterface own = NetworkInterface.getByInetAddress(InetAddress.ofLiteral(ownAddress));
        file(folder.resolve("interface"), own == null ? "" : own.getName());

        Path programs = folder(folder.resolve("bin"));
        for (String name : WRAPPED) {
            if (!Files.exists(programs.resolve(name), NOFOLLOW_LINKS)) {
                Files.createSymbolicLink(programs.resolve(name), Path.of("../../bin/commjob-rsh"));
            }
        }
    }

    private static Path folder(Path path) throws IOException {
        return Files.setPosixFilePermissions(
                Files.createDirectories(path), PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    private static void file(Path path, String content) throws IOException {
        AtomicFiles.write(path, content.getBytes(UTF_8));
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-r--r--"));
    }
}
