package org.ostraca.router.changestream;

import java.util.List;
import org.bson.BsonDocument;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.protocol.ChangeRequest;

/** What a client asked a change stream for. The stages are those that follow {@code $changeStream}. */
public record WatchOptions(
        ChangeRequest.Watched watched,
        ResumeToken start,
        After after,
        boolean beforeImages,
        List<BsonDocument> stages,
        boolean splitsLargeEvents) {
    /** The {@code fullDocument} of an update. */
    public enum After {
        NONE,
        CURRENT,
        POST_IMAGE
    }
}
