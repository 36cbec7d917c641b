package io.commjob.cli.manifest;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.commjob.cli.common.UserError;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/** Splits a file into its documents as kubectl does: YAML or JSON, in UTF-8 or, after a byte-order mark, UTF-16. */
final class DocumentParser {
    private static final ObjectMapper JSON = new ObjectMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);

    private DocumentParser() {}

    /** The documents that are not empty. */
    static List<JsonNode> parse(byte[] bytes, String source) {
        String text = decode(bytes, source);
        if (!text.stripLeading().matches("(?s)\\{\\s*\".*")) {
            return yaml(text, source);
        }
        try (JsonParser parser = JSON.createParser(text)) {
            List<JsonNode> documents = new ArrayList<>();
            while (parser.nextToken() != null) {
                documents.add(JSON.readTree(parser));
            }
            return documents;
        } catch (IOException notJson) {
            try {
                return yaml(text, source);
            } catch (UserError notYamlEither) {
                throw new UserError(source + " is not valid JSON: " + describe(notJson), notYamlEither);
            }
        }
    }

    private static String decode(byte[] bytes, String source) {
        try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytes))) {
            // Files that were joined with cat each start with a byte-order mark.
            return reader.readAllAsString().replaceAll("(?m)^\uFEFF", "");
        } catch (CharacterCodingException e) {
            throw new UserError(source + " is not text in UTF-8 or UTF-16", e);
        } catch (IOException e) {
            throw new UserError("cannot read " + source + ": " + e.getMessage(), e);
        }
    }

    private static List<JsonNode> yaml(String text, String source) {
        LoaderOptions options = new LoaderOptions();
        options.setAllowDuplicateKeys(false);
        options.setMaxAliasesForCollections(1000);
        DumperOptions unused = new DumperOptions();
        Yaml yaml = new Yaml(new SafeConstructor(options), new Representer(unused), unused, options, new Scalars());
        List<Object> values = new ArrayList<>();
        try {
            yaml.loadAll(text).forEach(values::add);
        } catch (MarkedYAMLException e) {
            String line = e.getProblemMark() == null
                    ? ""
                    : " at line " + (e.getProblemMark().getLine() + 1);
            throw new UserError(source + " is not valid YAML" + line + ": " + firstLine(e.getProblem()), e);
        } catch (RuntimeException e) {
            throw new UserError(source + " is not valid YAML: " + firstLine(e.getMessage()), e);
        }
        YamlToJson converter = new YamlToJson(source);
        return values.stream()
                .map(converter::of)
                .filter(document -> !document.isNull())
                .toList();
    }

    private static String describe(IOException failure) {
        if (failure instanceof JsonProcessingException json && json.getLocation() != null) {
            JsonLocation at = json.getLocation();
            return "at line " + at.getLineNr() + ", "
                    + firstLine(json.getOriginalMessage()).replaceFirst(" \\(start marker.*", "");
        }
        return firstLine(failure.getMessage());
    }

    private static String firstLine(@Nullable String text) {
        return String.valueOf(text).lines().findFirst().orElse("");
    }

    /** Plain scalars as Kubernetes reads them: a date or 12:30 is a string. */
    private static final class Scalars extends Resolver {
        @Override
        protected void addImplicitResolvers() {
            addImplicitResolver(Tag.BOOL, BOOL, "yYnNtTfFoO");
            addImplicitResolver(Tag.INT, withoutColon(INT), "-+0123456789");
            addImplicitResolver(Tag.FLOAT, withoutColon(FLOAT), "-+0123456789.");
            addImplicitResolver(Tag.MERGE, MERGE, "<");
            addImplicitResolver(Tag.NULL, NULL, "~nN\0");
            addImplicitResolver(Tag.NULL, EMPTY, null);
        }

        private static Pattern withoutColon(Pattern number) {
            return Pattern.compile("(?!.*:)(?:" + number.pattern() + ")");
        }
    }
}
