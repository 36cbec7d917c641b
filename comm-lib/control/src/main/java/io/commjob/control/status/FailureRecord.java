package io.commjob.control.status;

import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** The {@link JobReport} from the moment at which an attempt failed, as JSON in gzip. It outlives the job's pods. */
public final class FailureRecord {
    /** It must fit a ConfigMap. */
    public static final int MAX_BYTES = 900 << 10;

    /** Its key in that ConfigMap. */
    public static final String KEY = "failure.json.gz";

    /** For each rank. */
    public static final int MAX_CALLS = 256;

    private static final int MAX_STACKS = 256;
    private static final int MAX_JSON_BYTES = 256 << 20;

    private FailureRecord() {}

    public static String configMap(String job, String uid) {
        return job + "-failure-" + uid.substring(0, Math.min(uid.length(), 8));
    }

    /** If the report is too large, each rank keeps fewer calls, and then the commonest stacks go. */
    public static byte[] write(JobReport report) {
        byte[] bytes = compress(report);
        for (int calls = MAX_CALLS / 4; bytes.length > MAX_BYTES && calls > 0; calls /= 4) {
            bytes = compress(report.shortened(calls, Integer.MAX_VALUE));
        }
        for (int stacks = MAX_STACKS; bytes.length > MAX_BYTES && stacks > 0; stacks /= 4) {
            bytes = compress(report.shortened(0, stacks));
        }
        return bytes;
    }

    private static byte[] compress(JobReport report) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(Json.write(report));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    public static JobReport read(byte[] bytes) {
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
            return Json.read(in.readNBytes(MAX_JSON_BYTES), JobReport.class);
        } catch (IOException e) {
            throw new ControlException("the record of the failure is damaged: " + e.getMessage(), e);
        }
    }
}
