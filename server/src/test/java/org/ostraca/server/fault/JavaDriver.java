package org.ostraca.server.fault;

import com.mongodb.client.MongoClient;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.simulation.workload.Driver;
import org.ostraca.simulation.workload.Session;

/** The workloads' way to real routers: MongoDB's Java driver. */
record JavaDriver(MongoClient hastyClient, MongoClient patientClient) implements Driver {
    @Override
    public Env env() {
        return SystemEnv.INSTANCE;
    }

    @Override
    public Session hasty(boolean causal) {
        return new JavaSession(hastyClient, causal);
    }

    @Override
    public Session patient() {
        return new JavaSession(patientClient, false);
    }

    @Override
    public void pause(int usualMillis) {
        env().sleep(env().random().nextInt(2 * usualMillis));
    }
}
