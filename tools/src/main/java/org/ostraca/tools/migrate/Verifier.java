package org.ostraca.tools.migrate;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.Digest;

/** Compares every document on both sides by its digest. A time series is brought up to date on the way. */
record Verifier(Side source, Side target, ExecutorService pool) {
    private static final int NAMED = 20;

    /** @param named some of the differences, as lines for the user */
    record Verdict(long documents, long differences, List<String> named) {
        Verdict plus(Verdict other) {
            return new Verdict(
                    documents + other.documents,
                    differences + other.differences,
                    Stream.concat(named.stream(), other.named.stream())
                            .limit(NAMED)
                            .toList());
        }
    }

    Verdict compare(Collection<Definition> collections) {
        List<CompletableFuture<Verdict>> parts = collections.stream()
                .filter(Definition::hasDocuments)
                .flatMap(collection -> Part.of(source, collection).stream()
                        .map(part -> CompletableFuture.supplyAsync(
                                () -> collection.isTimeSeries()
                                        ? new Period(source, target, collection, part).reconcile()
                                        : compare(collection.name(), part),
                                pool)))
                .toList();
        try {
            return parts.stream().map(CompletableFuture::join).reduce(new Verdict(0, 0, List.of()), Verdict::plus);
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private Verdict compare(Namespace name, Part part) {
        Map<Digest, BsonDocument> missing = new LinkedHashMap<>();
        source.read(name, part).forEach(document -> missing.put(Digest.of(document), Part.idOf(document)));
        long documents = missing.size();
        Set<BsonDocument> extra = new LinkedHashSet<>();
        target.read(name, part).forEach(document -> {
            if (missing.remove(Digest.of(document)) == null) {
                extra.add(Part.idOf(document));
            }
        });
        List<String> differences = new ArrayList<>();
        missing.values()
                .forEach(id -> differences.add(
                        name + " " + id.toJson() + (extra.remove(id) ? " differs" : " is missing in the target")));
        extra.forEach(id -> differences.add(name + " " + id.toJson() + " is only in the target"));
        return new Verdict(
                documents, differences.size(), differences.stream().limit(NAMED).toList());
    }
}
