package org.ostraca.cluster.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.Records;
import org.ostraca.cluster.placement.BucketRange;

class FormatOneTest {
    @Test
    void aMoveWithPlainBucketsIsReadAsTheirSlice() {
        BsonDocument stored = BsonDocument.parse("{buckets: {from: 3, to: 9}, donor: 'a', recipient: 'b'}");
        assertThat(Records.decode(stored, Job.Move.class)).isEqualTo(new Job.Move(new BucketRange(3, 9), "a", "b"));
    }
}
