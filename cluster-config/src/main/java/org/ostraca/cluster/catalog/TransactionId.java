package org.ostraca.cluster.catalog;

import java.util.UUID;

/** Names one transaction, or one retryable command, whose statements apply once however often they are sent. */
public record TransactionId(UUID session, long txnNumber) {}
