/**
 * The catalog's replica, and the coordinator that runs on its leader: it forms the cluster, places replicas and drives
 * jobs. A coordinator lives for one leadership. Its work blocks on a pool of its own, and every step is committed to
 * the catalog before the next begins, so another leader can go on from there.
 */
@NullMarked
package org.ostraca.coordinator;

import org.jspecify.annotations.NullMarked;
