package org.ostraca.bench.workload;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;

/** A table of a PostgreSQL with pgvector, which it makes and drops. Queries are prepared, and vectors travel in binary. */
final class Pgvector implements VectorSearches.Store, AutoCloseable {
    private final String url;
    private final String table;
    private final Deque<Link> idle = new ConcurrentLinkedDeque<>();

    private static final class Link {
        final Connection connection;
        int candidates;

        Link(Connection connection) {
            this.connection = connection;
        }

        void execute(String sql) throws SQLException {
            try (Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        }
    }

    private interface Work<T> {
        T on(Link link) throws SQLException;
    }

    Pgvector(String url, String table) {
        this.url = url;
        this.table = table;
    }

    private <T> T connected(Work<T> work) {
        try {
            Link known = idle.poll();
            Link link = known != null ? known : new Link(DriverManager.getConnection(url));
            try {
                return work.on(link);
            } finally {
                idle.push(link);
            }
        } catch (SQLException e) {
            throw new IllegalStateException("PostgreSQL refused: " + e.getMessage(), e);
        }
    }

    private void execute(String sql) {
        connected(link -> {
            link.execute(sql);
            return link;
        });
    }

    @Override
    public void load(Embeddings embeddings, int documents) {
        execute("CREATE EXTENSION IF NOT EXISTS vector");
        execute("CREATE TABLE " + table + " (id bigint PRIMARY KEY, tenth int, thousandth int, title text, v vector("
                + Embeddings.DIMENSIONS + "))");
        connected(link -> {
            try (PreparedStatement insert = link.connection.prepareStatement(
                    "INSERT INTO " + table + " VALUES (?, ?, ?, ?, ?::real[]::vector)")) {
                for (int number = 0; number < documents; number++) {
                    insert.setLong(1, number);
                    insert.setInt(2, Embeddings.Filter.TENTH.valueOf(number));
                    insert.setInt(3, Embeddings.Filter.THOUSANDTH.valueOf(number));
                    insert.setString(4, "Item " + number);
                    insert.setObject(5, embeddings.document(number));
                    insert.addBatch();
                    if (number % Trial.BATCH == 0) {
                        insert.executeBatch();
                    }
                }
                return insert.executeBatch();
            }
        });
        VectorSearches.narrowing().forEach(filter -> execute("CREATE INDEX ON " + table + " (" + filter.field() + ")"));
        execute("VACUUM ANALYZE " + table);
    }

    @Override
    public void buildIndex() {
        execute("CREATE INDEX ON " + table + " USING hnsw (v vector_cosine_ops) WITH (m = " + VectorSearches.LINKS
                + ", ef_construction = " + VectorSearches.BUILD_WIDTH + ")");
    }

    /** An iterative scan goes on until enough rows pass the filter. */
    @Override
    public List<Long> search(float[] vector, Embeddings.Filter filter, int value, int candidates, boolean titles) {
        String condition = filter == Embeddings.Filter.NONE ? "? = 0" : filter.field() + " = ?";
        return connected(link -> {
            if (link.candidates != candidates) {
                link.execute("SET hnsw.iterative_scan = relaxed_order; SET hnsw.ef_search = " + candidates);
                link.candidates = candidates;
            }
            try (PreparedStatement select = link.connection.prepareStatement(
                    (titles ? "SELECT id, title FROM " : "SELECT id FROM ") + table + " WHERE " + condition
                            + " ORDER BY v <=> (SELECT ?::real[]::vector) LIMIT " + Embeddings.WANTED)) {
                select.setInt(1, value);
                select.setObject(2, vector);
                return numbersIn(select);
            }
        });
    }

    private static List<Long> numbersIn(PreparedStatement select) throws SQLException {
        try (ResultSet rows = select.executeQuery()) {
            List<Long> numbers = new ArrayList<>();
            while (rows.next()) {
                numbers.add(rows.getLong(1));
            }
            return numbers;
        }
    }

    @Override
    public void close() {
        execute("DROP TABLE IF EXISTS " + table);
        try {
            for (Link link : idle) {
                link.connection.close();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
