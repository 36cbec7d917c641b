package io.commjob.controller.kube;

import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.io.InputDecorator;
import io.commjob.controller.model.StoredJob;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;

/**
 * Empties the objects and lists of a JSON text that lie deeper than any real resource's. The API server stores
 * documents 10,000 levels deep, and one that overflowed the client's stack would stop the informer, and so every job.
 */
public final class DepthLimit extends InputDecorator {
    /** Well above the depth at which {@link StoredJob} refuses a spec, so that nothing runs from a shortened one. */
    static final int LEVELS = 128;

    private static final long serialVersionUID = 1;

    @Override
    public InputStream decorate(IOContext context, InputStream in) throws IOException {
        try (in) {
            return prune(in.readAllBytes());
        }
    }

    @Override
    public InputStream decorate(IOContext context, byte[] source, int offset, int length) throws IOException {
        return decorate(context, new ByteArrayInputStream(source, offset, length));
    }

    /** The client hands over all that it receives as bytes. */
    @Override
    public Reader decorate(IOContext context, Reader reader) {
        return reader;
    }

    /** Works in place. */
    static InputStream prune(byte[] json) {
        int length = 0;
        int depth = 0;
        boolean inString = false;
        boolean escaped = false;
        for (byte b : json) {
            int before = depth;
            if (inString) {
                inString = escaped || b != '"';
                escaped = !escaped && b == '\\';
            } else if (b == '"') {
                inString = true;
            } else if (b == '{' || b == '[') {
                depth++;
            } else if (b == '}' || b == ']') {
                depth--;
            }
            if (Math.min(before, depth) <= LEVELS) {
                json[length++] = b;
            }
        }
        return new ByteArrayInputStream(json, 0, length);
    }
}
