package org.ostraca.index;

import java.util.List;
import org.ostraca.query.filter.Clause;

/** Clauses that must all hold, with what they require of single paths. */
public final class Conjunction {
    private final List<Clause> clauses;
    private final List<Constraint> constraints;

    public Conjunction(List<Clause> clauses) {
        this.clauses = clauses;
        constraints = Constraint.allIn(clauses);
    }

    public List<Clause> clauses() {
        return clauses;
    }

    List<Constraint> constraints() {
        return constraints;
    }
}
