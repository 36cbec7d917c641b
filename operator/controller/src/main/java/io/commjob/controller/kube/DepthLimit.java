package io.commjob.controller.kube;

import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.io.InputDecorator;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;

/**
 * Empties the objects and arrays of a JSON text that are nested deeper than in any real resource. The API server stores
 * documents 10,000 levels deep, and a stack overflow in the client would stop the informer for every job.
 */
public final class DepthLimit extends InputDecorator {
    /** Well above the depth at which a job's spec is refused, so that no job runs from a pruned spec. */
    static final int MAX_DEPTH = 128;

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

    /** Not pruned, because the Kubernetes client parses every response from bytes. */
    @Override
    public Reader decorate(IOContext context, Reader reader) {
        return reader;
    }

    /** Overwrites the array. */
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
            if (Math.min(before, depth) <= MAX_DEPTH) {
                json[length++] = b;
            }
        }
        return new ByteArrayInputStream(json, 0, length);
    }
}
