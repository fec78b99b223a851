package org.ostraca.simulation.workload;

/** All workloads. */
public enum WorkloadKind {
    MIRROR,
    REGISTERS,
    INSERTED_SET,
    BANK,
    LIST_APPENDS,
    UNIQUE_EMAILS,
    INCREMENTS,
    ORDERED_BATCHES,
    CAUSAL_READS,
    PRODUCTS,
    PROCEDURE_BANK,
    NEAREST_POINTS,
    MEASUREMENTS;

    /** Creates the workload's collections, with their first documents. */
    public Workload setUp(Driver driver) {
        return switch (this) {
            case MIRROR -> new Mirror(driver);
            case REGISTERS -> new Registers(driver);
            case INSERTED_SET -> new InsertedSet(driver);
            case BANK -> new Bank(driver);
            case LIST_APPENDS -> new ListAppends(driver);
            case UNIQUE_EMAILS -> new UniqueEmails(driver);
            case INCREMENTS -> new Increments(driver);
            case ORDERED_BATCHES -> new OrderedBatches(driver);
            case CAUSAL_READS -> new CausalReads(driver);
            case NEAREST_POINTS -> new NearestPoints(driver);
            case MEASUREMENTS -> new Measurements(driver);
            case PRODUCTS -> new Products(driver);
            case PROCEDURE_BANK -> new ProcedureBank(driver);
        };
    }
}
