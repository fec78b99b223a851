package org.ostraca.cluster.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.Unsharded;

class CatalogTest {
    private final Catalog catalog = new Catalog();

    @Test
    void theShortListingsAgreeWithTheWholeOne() {
        Stream.of("a.hidden", "a.x", "a.y", "a-b.x", "ab.x.y", "only.hidden", "z.x")
                .map(Namespace::parse)
                .forEach(this::create);

        assertThat(catalog.firstOfEachDatabase())
                .map(collection -> collection.namespace().toString())
                .containsExactly("a-b.x", "a.x", "ab.x.y", "z.x");
        for (String database : List.of("a", "ab", "only", "none")) {
            for (String name : List.of("x", "x.y", "hidden", "", "$")) {
                assertThat(catalog.listed(database, name))
                        .isEqualTo(catalog.listed(database).stream()
                                .filter(collection ->
                                        collection.namespace().collection().equals(name))
                                .toList());
            }
        }
    }

    private void create(Namespace name) {
        CatalogChange put = new CatalogChange.PutCollection(new CollectionDefinition(
                1,
                1,
                new UUID(0, 0),
                name,
                new Unsharded(Token.firstIn(0)),
                RawDocument.EMPTY,
                List.of(),
                Quota.NONE,
                null,
                0,
                RangeMap.NONE,
                List.of()));
        CatalogChange hide = new CatalogChange.PutProvisional(new Provisional(name, null, null));
        catalog.apply(new CatalogChange.Batch(name.collection().equals("hidden") ? List.of(put, hide) : List.of(put)));
    }
}
