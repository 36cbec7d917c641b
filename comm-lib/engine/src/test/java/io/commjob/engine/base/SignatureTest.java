package io.commjob.engine.base;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.channel.Codes;
import java.lang.reflect.Field;
import org.junit.jupiter.api.Test;

/** The engine reads the channel's numbers as positions in the algorithms' enums. */
class SignatureTest {
    @Test
    void eachCodeNamesItsOwnConstant() throws IllegalAccessException {
        Field[] codes = Codes.class.getFields();
        assertThat(codes).hasSize(Signature.KINDS.length + Signature.TYPES.length + Signature.OPERATORS.length);
        for (Field code : codes) {
            String[] name = code.getName().split("_", 2);
            Enum<?>[] constants = switch (name[0]) {
                case "KIND" -> Signature.KINDS;
                case "ELEMENT" -> Signature.TYPES;
                default -> Signature.OPERATORS;
            };
            assertThat(constants[code.getInt(null)].name()).isEqualTo(name[1]);
        }
    }
}
