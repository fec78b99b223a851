/** The syntax of pipelines. A stage is an immutable record of plain data, so plans can be compared and sent to shards.
 * The filters, projections and expressions in it stay BSON, and a {@link org.ostraca.query.stage.ParseCache} has their trees.
 */
@NullMarked
package org.ostraca.query.stage;

import org.jspecify.annotations.NullMarked;
