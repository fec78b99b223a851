package org.ostraca.replication.ratis;

import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.rpc.SupportedRpcType;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys.LeaderElection;
import org.apache.ratis.server.RaftServerConfigKeys.Log;
import org.apache.ratis.server.RaftServerConfigKeys.Rpc;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;
import org.ostraca.replication.RaftPort;
import org.ostraca.replication.ReplicationOptions;
import org.ostraca.replication.Surroundings;
import org.ostraca.replication.lease.Fragment;

/** Every Ratis setting that differs from its default. */
final class RatisSettings {
    private static final long MEGABYTE = 1024 * 1024;
    private static final long MAX_SEGMENT_BYTES = 8 * MEGABYTE;
    static final long MAX_LOG_ENTRY_BYTES = Fragment.MAX_DATA_BYTES + 1024;

    /** A leadership that has more in flight ends. Callers are expected to stay far below. */
    private static final int MAX_ENTRIES_IN_FLIGHT = 100_000;

    private static final long MAX_BYTES_IN_FLIGHT = 1024 * MEGABYTE;
    private static final TimeDuration NEVER = TimeDuration.valueOf(36_500, TimeUnit.DAYS);

    private RatisSettings() {}

    static RaftProperties of(ReplicationOptions options) {
        RaftProperties properties = new RaftProperties();
        log(properties, options);
        RaftPort port = options.port();
        if (port == null) {
            alone(properties);
        } else {
            networked(properties, port.address());
        }
        RaftServerConfigKeys.Write.setElementLimit(properties, MAX_ENTRIES_IN_FLIGHT);
        RaftServerConfigKeys.Write.setByteLimit(properties, SizeInBytes.valueOf(MAX_BYTES_IN_FLIGHT));
        // No request is ever retried, so remembering replies only costs memory.
        RaftServerConfigKeys.RetryCache.setExpiryTime(properties, millis(100));
        // By default the server closes for good after a long pause, such as a suspended laptop's.
        RaftServerConfigKeys.setCloseThreshold(properties, NEVER);
        return properties;
    }

    static Parameters parameters(
            ReplicationOptions options, AddresseeCheck addressees, PairVotes pairVotes, Surroundings surroundings) {
        Parameters parameters = new Parameters();
        RaftPort port = options.port();
        if (port != null) {
            RaftPort.MutualTls tls = port.tls();
            if (tls != null) {
                GrpcConfigKeys.TLS.setConf(parameters, new GrpcTlsConfig(tls.keys(), tls.trust(), true));
            }
            // The one added last sees a message first.
            GrpcConfigKeys.Server.setServicesCustomizer(parameters, (server, types) -> server.intercept(
                            new CheckpointReception(options.directory(), surroundings))
                    .intercept(pairVotes)
                    .intercept(addressees));
        }
        return parameters;
    }

    private static void log(RaftProperties properties, ReplicationOptions options) {
        // The log is purged in whole segments, so several must fit between two checkpoints.
        long segmentBytes = Math.min(MAX_SEGMENT_BYTES, options.checkpointBytes() / 4);
        Log.setSegmentSizeMax(properties, SizeInBytes.valueOf(segmentBytes));
        Log.setPreallocatedSize(properties, SizeInBytes.valueOf(Math.min(MEGABYTE, segmentBytes)));
        Log.setSegmentCacheNumMax(properties, 2);
        Log.setPurgeGap(properties, 1);
        Log.Appender.setBufferByteLimit(properties, SizeInBytes.valueOf(MAX_LOG_ENTRY_BYTES));
        Log.setWriteBufferSize(properties, SizeInBytes.valueOf(MAX_LOG_ENTRY_BYTES + 1024));
        Log.setForceSyncNum(properties, LogRecovery.MAX_UNSYNCED_ENTRIES);
        Log.setUnsafeFlushEnabled(properties, !options.durable());
        // Ratis then waits for HardStateFile after it syncs the log, and not before.
        Log.StateMachineData.setSync(properties, false);
        // Logging each new commit index would double the entries and the syncs.
        Log.setLogMetadataEnabled(properties, false);
    }

    private static void alone(RaftProperties properties) {
        RaftConfigKeys.Rpc.setType(properties, new NoNetwork());
        Rpc.setFirstElectionTimeoutMin(properties, millis(2));
        Rpc.setFirstElectionTimeoutMax(properties, millis(3));
        LeaderElection.setLeaderStepDownWaitTime(properties, NEVER);
    }

    private static void networked(RaftProperties properties, InetSocketAddress address) {
        RaftConfigKeys.Rpc.setType(properties, SupportedRpcType.GRPC);
        GrpcConfigKeys.Server.setHost(properties, address.getHostString());
        GrpcConfigKeys.Server.setPort(properties, address.getPort());
        // A follower checks once per timeout, so it notices a dead leader within two of them.
        Rpc.setTimeoutMin(properties, millis(750));
        Rpc.setTimeoutMax(properties, millis(1250));
        Rpc.setFirstElectionTimeoutMin(properties, millis(150));
        Rpc.setFirstElectionTimeoutMax(properties, millis(300));
        // A leader that lost its majority sits out elections this long, though it may have the only complete log.
        LeaderElection.setLeaderStepDownWaitTime(properties, millis(2_000));
        LeaderElection.setMemberMajorityAdd(properties, true);
        RaftServerConfigKeys.setStagingTimeout(properties, millis(15_000));
        // The default backs off to five seconds, which a restarted follower would have to wait.
        Log.Appender.setRetryPolicy(properties, "1ms,5, 250ms,2000000000");
        Log.Appender.setSnapshotChunkSizeMax(properties, SizeInBytes.valueOf(2 * MEGABYTE));
    }

    private static TimeDuration millis(long millis) {
        return TimeDuration.valueOf(millis, TimeUnit.MILLISECONDS);
    }
}
