package org.ostraca.cluster.protocol;

import org.ostraca.link.MessageTypes;

/** The list of every request family. */
public final class Messages {
    public static final MessageTypes TYPES = new MessageTypes(
            NodeRequest.class,
            CatalogRequest.class,
            ReadRequest.class,
            WriteRequest.class,
            JobRequest.class,
            TransactionRequest.class,
            ChangeRequest.class,
            InsightRequest.class,
            DiagnosisRequest.class);

    private Messages() {}
}
