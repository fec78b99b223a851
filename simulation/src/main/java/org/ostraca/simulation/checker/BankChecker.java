package org.ostraca.simulation.checker;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Every snapshot has the total, and the last balances are those that the committed transfers give. */
public record BankChecker(int accounts, int opening) {
    public record Transfer(int id, int from, int to, int amount) {}

    /** The ledger and the balances as of one moment. */
    public record Backup(List<Integer> ledger, List<Integer> balances) {}

    /** The balances are those that the transfers in the ledger give. */
    public List<String> checkBackup(List<Op<Transfer>> transfers, Backup backup) {
        Set<Integer> committed = new HashSet<>(backup.ledger);
        List<Integer> expected = new ArrayList<>(Collections.nCopies(accounts, opening));
        for (Op<Transfer> op : transfers) {
            Transfer transfer = op.value();
            if (committed.contains(transfer.id)) {
                expected.set(transfer.from, expected.get(transfer.from) - transfer.amount);
                expected.set(transfer.to, expected.get(transfer.to) + transfer.amount);
            }
        }
        return backup.balances.equals(expected)
                ? List.of()
                : List.of("The balances are " + backup.balances + ", and the ledger gives " + expected);
    }

    /** The ledger has the id of each transfer that committed. Balances are in the order of their accounts. */
    public List<String> check(
            List<Op<Transfer>> transfers,
            List<Op<List<Integer>>> snapshots,
            List<Integer> ledger,
            List<Integer> balances) {
        List<String> anomalies = new ArrayList<>();
        snapshots.stream()
                .filter(read -> read.ok()
                        && (read.value().size() != accounts
                                || read.value().stream()
                                                .mapToInt(Integer::intValue)
                                                .sum()
                                        != accounts * opening))
                .forEach(read -> anomalies.add("A snapshot lacks the total: " + read));
        Map<Integer, Long> entries = ledger.stream().collect(Collectors.groupingBy(id -> id, Collectors.counting()));

        for (Op<Transfer> op : transfers) {
            Transfer transfer = op.value();
            long found = entries.getOrDefault(transfer.id, 0L);
            if (!op.allows(found, 1)) {
                anomalies.add("The ledger has " + found + " entries for " + op);
            }
        }
        anomalies.addAll(checkBackup(transfers, new Backup(ledger, balances)));
        return anomalies;
    }
}
