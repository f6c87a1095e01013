import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.state.Stores;

/**
 * 30-minute sessions with Kafka Streams' session windows. Arguments: BROKER SOURCE SINK FOLDER.
 *
 * <p>The store is in memory, with its changelog and without the record cache. That was the fastest of the four
 * combinations, at three times the rate of the default, RocksDB with the cache.
 */
public class KafkaStreamsSessions {
    public record Pageview(String timestamp) {}

    static final ObjectMapper JSON = new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    static final ObjectReader PAGEVIEW = JSON.readerFor(Pageview.class);

    static long eventTime(byte[] value) {
        try {
            return Instant.parse(PAGEVIEW.<Pageview>readValue(value).timestamp()).toEpochMilli();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public static void main(String[] args) {
        var builder = new StreamsBuilder();
        var consumed = Consumed.with(Serdes.String(), Serdes.ByteArray())
                .withTimestampExtractor((record, partitionTime) -> eventTime((byte[]) record.value()));
        builder.stream(args[1], consumed)
                .groupByKey()
                .windowedBy(SessionWindows.ofInactivityGapAndGrace(Duration.ofMinutes(30), Duration.ofMinutes(1)))
                .count(Materialized.<String, Long>as(Stores.inMemorySessionStore("sessions", Duration.ofHours(1)))
                        .withCachingDisabled())
                .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded()))
                .toStream()
                .mapValues((session, pageviews) -> JSON.createObjectNode()
                        .put("user", session.key())
                        .put("start", session.window().start())
                        .put("end", session.window().end())
                        .put("pageviews", pageviews)
                        .toString())
                .selectKey((session, json) -> session.key())
                .to(args[2], Produced.with(Serdes.String(), Serdes.String()));

        var settings = new Properties();
        settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, args[0]);
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, args[1]);
        settings.put(StreamsConfig.STATE_DIR_CONFIG, args[3]);
        settings.put(StreamsConfig.producerPrefix("batch.size"), 200_000);
        settings.put(StreamsConfig.consumerPrefix("isolation.level"), "read_committed");
        new KafkaStreams(builder.build(), settings).start();
    }
}
