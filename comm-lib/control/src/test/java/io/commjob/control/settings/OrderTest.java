package io.commjob.control.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.commjob.control.support.ControlException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OrderTest {
    @ParameterizedTest
    @CsvSource({"run 0 10.0.0.5:7470, 0, 10.0.0.5, 7470", "run 12 [fd00::5]:1, 12, fd00::5, 1"})
    void runNamesTheAttemptAndTheCoordinator(String text, int attempt, String host, int port) {
        Order order = new Order.Run(attempt, host, port);
        assertThat(order.text()).isEqualTo(text);
        assertThat(Order.parse(text + "\n")).contains(order);
    }

    @Test
    void finishIsOneWordAndABlankIsNoOrder() {
        assertThat(Order.parse("finish")).contains(new Order.Finish());
        assertThat(Order.parse(" \n")).isEmpty();
    }

    @Test
    void version1IsWrittenWithoutTheFieldsThatRelease010Refuses() {
        assertThat(new Order.Finish().text()).isEqualTo("finish");
        assertThat(new Order.Run(2, "10.0.0.5", 7470).text()).isEqualTo("run 2 10.0.0.5:7470");
    }

    @Test
    void unknownFieldsAreIgnored() {
        assertThat(Order.parse("run 2 10.0.0.5:7470 pods=4 version=1")).contains(new Order.Run(2, "10.0.0.5", 7470));
        assertThat(Order.parse("finish reason=suspended")).contains(new Order.Finish());
    }

    @ParameterizedTest
    @ValueSource(strings = {"run 2 10.0.0.5:7470 version=2", "resize 8 version=2 pods=4"})
    void aLaterVersionIsRefusedByItsNumber(String text) {
        assertThatThrownBy(() -> Order.parse(text))
                .hasMessage("the order has version 2, and this release of CommJob reads versions 1 to 1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "run",
                "run -1 1.2.3.4:1",
                "run 1 example.org:1",
                "run 1 1.2.3.4:70000",
                "run 99999999999 1.2.3.4:1",
                "finish now"
            })
    void anythingElseIsRefused(String text) {
        assertThatThrownBy(() -> Order.parse(text))
                .isInstanceOf(ControlException.class)
                .hasMessageContaining(text);
    }
}
