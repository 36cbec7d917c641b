package io.commjob.sidecar.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Proves knowledge of the job's secret without sending it. Each use has its own label, so no proof can be reused. */
public final class JobSecret {
    private static final String ALGORITHM = "HmacSHA256";
    private static final SecureRandom RANDOM = new SecureRandom();

    private final String job;
    private final SecretKeySpec key;

    public JobSecret(String job, String secret) {
        this.job = job;
        this.key = new SecretKeySpec(secret.getBytes(UTF_8), ALGORITHM);
    }

    public static String nonce() {
        byte[] bytes = new byte[16];
        RANDOM.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    /** What a data connection of this attempt must present. */
    public byte[] token(int attempt, String salt) {
        return sign("data", String.valueOf(attempt), salt);
    }

    /** What only the ranks of this attempt are told, so that no other process can speak PMI or PMIx for them. */
    public String mpiKey(int attempt, String salt) {
        return HexFormat.of().formatHex(sign("mpi", String.valueOf(attempt), salt));
    }

    String proof(String role, String challenge, String senderNonce) {
        return HexFormat.of().formatHex(sign(role, challenge, senderNonce));
    }

    boolean accepts(String proof, String role, String challenge, String senderNonce) {
        return MessageDigest.isEqual(
                proof.getBytes(UTF_8), proof(role, challenge, senderNonce).getBytes(UTF_8));
    }

    private byte[] sign(String label, String first, String second) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(key);
            return mac.doFinal(String.join("\n", label, job, String.valueOf(first.length()), first, second)
                    .getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every Java runtime has " + ALGORITHM, e);
        }
    }
}
