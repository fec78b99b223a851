/** Makes a query's plan: applies the rules, and cuts the result into a fragment for the shards and a rest for the router. */
@NullMarked
package org.ostraca.planner.plan;

import org.jspecify.annotations.NullMarked;
