package org.ostraca.shard.layout;

/**
 * The size of a node's disk.
 *
 * @param freeBytes what the node may still write, which leaves out what the system keeps for itself
 */
public record DiskSpace(long totalBytes, long usedBytes, long freeBytes) {}
