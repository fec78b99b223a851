package org.ostraca.bench.workload;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A vocabulary of equally long words that no stemmer changes and no list of stop words has. */
final class Words {
    static final int COUNT = 5_000;

    private static final String CONSONANTS = "bdfgklmnprtvz";
    private static final String VOWELS = "aiou";
    private static final List<String> ALL =
            IntStream.range(0, COUNT).mapToObj(Words::spell).toList();

    private Words() {}

    private static String spell(int number) {
        StringBuilder word = new StringBuilder();
        int rest = number;
        for (int syllable = 0; syllable < 3; syllable++) {
            word.append(CONSONANTS.charAt(rest % CONSONANTS.length()));
            rest /= CONSONANTS.length();
            word.append(VOWELS.charAt(rest % VOWELS.length()));
            rest /= VOWELS.length();
        }
        return word.append('k').toString();
    }

    static String of(int number) {
        return ALL.get(number);
    }

    static List<Integer> pick(SplittableRandom random, int count) {
        return random.ints(count, 0, COUNT).boxed().toList();
    }

    static String text(List<Integer> numbers) {
        return numbers.stream().map(Words::of).collect(Collectors.joining(" "));
    }
}
