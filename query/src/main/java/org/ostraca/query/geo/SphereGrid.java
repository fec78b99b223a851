package org.ostraca.query.geo;

import com.google.common.geometry.S1Angle;
import com.google.common.geometry.S2Cap;
import com.google.common.geometry.S2CellId;
import com.google.common.geometry.S2RegionCoverer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Values;

/** S2's cells. A point is indexed by its smallest cell, and a shape by a few larger ones that cover it. */
final class SphereGrid implements Grid {
    private static final S2RegionCoverer COVERER =
            S2RegionCoverer.builder().setMaxCells(8).build();

    /** Widens a search beyond the tolerance within which shapes touch. */
    private static final double MARGIN_RADIANS = 1e-7;

    @Override
    public List<Long> cells(BsonValue value) {
        if (Values.isNullish(value) || (value instanceof BsonArray array && array.isEmpty())) {
            return List.of();
        }
        Geometry geometry;
        try {
            geometry = Geometry.parseStored(value);
            if (geometry.position() != null) {
                return List.of(
                        S2CellId.fromPoint(geometry.position().onSphere()).id());
            }
        } catch (OstracaException malformed) {
            throw GridError.NOT_GEOMETRY.error("A 2dsphere index cannot hold this value. " + malformed.getMessage());
        }
        return cover(geometry.bounds()).map(S2CellId::id).toList();
    }

    @Override
    public @Nullable List<Run> runs(Region region) {
        if (!((region instanceof Near near ? near.ring() : region) instanceof SphereRegion sphere)) {
            return null;
        }
        List<Run> runs = new ArrayList<>();
        cover(sphere.bounds()).forEach(cell -> {
            runs.add(new Run(cell.rangeMin().id(), cell.rangeMax().id()));
            for (int level = 0; level < cell.level(); level++) {
                runs.add(new Run(cell.parent(level).id(), cell.parent(level).id()));
            }
        });
        return runs;
    }

    private static S2Cap widen(S2Cap cap) {
        double radians = cap.angle().radians() + MARGIN_RADIANS;
        return radians >= Math.PI ? S2Cap.full() : S2Cap.fromAxisAngle(cap.axis(), S1Angle.radians(radians));
    }

    private static Stream<S2CellId> cover(List<S2Cap> caps) {
        return caps.stream()
                .flatMap(cap -> COVERER.getCovering(widen(cap)).cellIds().stream())
                .distinct();
    }
}
