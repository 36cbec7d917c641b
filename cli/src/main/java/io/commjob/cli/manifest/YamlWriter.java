package io.commjob.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.StringWriter;
import java.util.List;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Writes a resource as YAML that kubectl reads back unchanged. */
public final class YamlWriter {
    /** Strings that kubectl would take for booleans or numbers, and that SnakeYAML does not know to quote. */
    private static final Pattern NEEDS_QUOTES = Pattern.compile("(?i)[yn]|[-+]?[.\\d][-+.\\da-fox_]*");

    private YamlWriter() {}

    public static String write(JsonNode resource) {
        DumperOptions options = new DumperOptions();
        options.setSplitLines(false);
        options.setIndicatorIndent(2);
        options.setIndentWithIndicator(true);
        StringWriter text = new StringWriter();
        new Yaml(options).serialize(node(resource), text);
        return text.toString();
    }

    private static Node node(JsonNode value) {
        if (value.isObject()) {
            List<NodeTuple> fields = value.propertyStream()
                    .map(field -> new NodeTuple(text(field.getKey()), node(field.getValue())))
                    .toList();
            return new MappingNode(Tag.MAP, fields, FlowStyle.BLOCK);
        }
        if (value.isArray()) {
            FlowStyle style = value.valueStream().allMatch(JsonNode::isNumber) ? FlowStyle.FLOW : FlowStyle.BLOCK;
            return new SequenceNode(
                    Tag.SEQ, value.valueStream().map(YamlWriter::node).toList(), style);
        }
        if (value.isTextual()) {
            return text(value.asText());
        }
        Tag number = value.isIntegralNumber() ? Tag.INT : Tag.FLOAT;
        Tag tag = value.isNull() ? Tag.NULL : value.isBoolean() ? Tag.BOOL : number;
        return new ScalarNode(tag, value.asText(), null, null, ScalarStyle.PLAIN);
    }

    private static Node text(String text) {
        ScalarStyle oneLine = NEEDS_QUOTES.matcher(text).matches() ? ScalarStyle.SINGLE_QUOTED : ScalarStyle.PLAIN;
        return new ScalarNode(Tag.STR, text, null, null, text.contains("\n") ? ScalarStyle.LITERAL : oneLine);
    }
}
