package io.commjob.libfabric;

import io.commjob.engine.api.TransportException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A transport's entry in the roster: the name of its endpoint on each provider that it has. */
final class FabricAddress {
    private FabricAddress() {}

    static byte[] encode(List<Endpoint> endpoints) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            for (Endpoint endpoint : endpoints) {
                out.writeUTF(endpoint.provider);
                out.writeShort(endpoint.name.length);
                out.write(endpoint.name);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static Map<String, byte[]> decode(int peer, byte[] address) {
        Map<String, byte[]> names = new HashMap<>();
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(address))) {
            do {
                String provider = in.readUTF();
                byte[] name = new byte[in.readUnsignedShort()];
                in.readFully(name);
                names.put(provider, name);
            } while (in.available() > 0);
        } catch (IOException e) {
            throw new TransportException("The roster's address for pod " + peer + " is not a libfabric address.", e);
        }
        return names;
    }
}
