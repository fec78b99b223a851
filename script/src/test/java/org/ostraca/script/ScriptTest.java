package org.ostraca.script;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.time.Deadline;

class ScriptTest {
    private static final Env ENV = SystemEnv.INSTANCE;
    private static final WorkerPool POOL = new WorkerPool(ENV, "test", 1);
    private static final String EVERY_TYPE = """
        {z: 1, '2': 2.0, '1': {$numberLong: '1152921504606846977'}, __proto__: {a: [1, 2.0, -0.0, [{b: 3}]]}, e: {}, ea: [],
         m: {$numberDecimal: '1.50'}, o: {$oid: '000102030405060708090a0b'}, d: {$date: 1000}, far: {$date: {$numberLong: '9223372036854775807'}},
         t: {$timestamp: {t: 4000000000, i: 1}}, b: {$binary: {base64: 'YWJj', subType: '80'}}, n: null, u: {$undefined: true},
         r: {$regularExpression: {pattern: 'a/b', options: 'i'}}, pcre: {$regularExpression: {pattern: '(?i)a++', options: 'x'}},
         low: {$minKey: 1}, high: {$maxKey: 1}, c: {$code: 'f()'}, y: {$symbol: 'y'}, nan: {$numberDouble: 'NaN'}, big: 1e20,
         s: 'é😀\\u0000"\\\\;.', yes: true}""";

    private final MemoryTree memory = MemoryTree.ofHeap(256 << 20, () -> {
        throw new UnsupportedOperationException();
    });

    private BsonValue call(long millis, boolean stored, String source, BsonValue... arguments) {
        try (Workspace workspace = memory.queries().open(1)) {
            return ENV.await(POOL.submit(() -> {
                Interpreter.boot();
                Host host = new Host(ENV, workspace, new Deadline(ENV, millis)::check, null);
                return new Script(source, stored).call(host, List.of(arguments), RawDocument.EMPTY);
            }));
        } finally {
            assertThat(memory.queries().reservedBytes()).isZero();
        }
    }

    private BsonValue call(String source, BsonValue... arguments) {
        return call(0, true, source, arguments);
    }

    private static BsonValue value(String json) {
        return BsonDocument.parse("{v: " + json + "}").get("v");
    }

    private void assertFails(int code, String message, long millis, String source) {
        assertThatThrownBy(() -> call(millis, true, source))
                .isInstanceOfSatisfying(
                        OstracaException.class,
                        error -> assertThat(error.code()).as(error.getMessage()).isEqualTo(code))
                .hasMessageContaining(message);
    }

    @Test
    void everyTypeAndTheOrderOfFieldsSurvive() {
        BsonDocument document = BsonDocument.parse(EVERY_TYPE);
        assertThat(RawDocument.of(call("x => x", document).asDocument()).toBytes())
                .isEqualTo(RawDocument.of(document).toBytes());
    }

    @Test
    void aChangedNumberKeepsItsTypeIfItCan() {
        assertThat(call(
                        "x => { x.i++; x.d += 0.5; x.l++; x.h /= 2; x.n = 1; return x }",
                        value("{i: 1, d: 1.5, l: {$numberLong: '1'}, h: 1}")))
                .isEqualTo(value("{i: 2, d: 2.0, l: {$numberLong: '2'}, h: 0.5, n: 1}"));
        assertThat(call(0, false, "function () { return 1 }")).isEqualTo(new BsonDouble(1));
    }

    @Test
    void theShellsConstructorsMakeTheirTypes() {
        assertThat(
                        call(
                                "() => [NumberLong('9007199254740993'), new NumberInt(3), NumberDecimal('0.10'), ISODate('1970-01-01T01:00:01+01'), HexData(0, '61'), ObjectId().str.length]"))
                .isEqualTo(
                        value(
                                "[{$numberLong: '9007199254740993'}, 3, {$numberDecimal: '0.10'}, {$date: 1000}, {$binary: {base64: 'YQ==', subType: '00'}}, 24]"));
    }

    @Test
    void mongoshsNamesMakeTheSameTypes() {
        assertThat(call("() => [Double(2), Long('2'), new Int32(2), Decimal128('2')]"))
                .isEqualTo(value("[2.0, {$numberLong: '2'}, 2, {$numberDecimal: '2'}]"));
    }

    @Test
    void noCallSeesAnother() {
        String counter = "function () { Object.prototype.n = ({}.n ?? 0) + 1; return [({}).n, Math.random()] }";
        BsonArray first = call(counter).asArray();
        BsonArray second = call(counter).asArray();
        assertThat(second.get(0)).isEqualTo(new BsonInt32(1));
        assertThat(second.get(1)).isNotEqualTo(first.get(1));
    }

    @Test
    void nothingLeadsOutside() {
        assertThat(
                        call(
                                "() => ['Java', 'Javy', 'java_invoke', 'require', 'std', 'os', 'fetch', 'process', 'load'].filter(name => name in globalThis)"))
                .isEqualTo(new BsonArray());
    }

    @Test
    void errorsSayWhere() {
        assertFails(139, "(line 2, column 11)", 0, "function () {\n  var a = ;\n}");
        assertFails(139, "Error: no (line 3,", 0, "function () {\n\n  throw new Error('no');\n}");
    }

    @Test
    void memoryIsCopiedRightAcrossPages() {
        assertThat(call("""
            () => [[1, 0], [0, 1], [5000, 3], [3, 5000]].every(([to, from]) => {
              const bytes = new Uint8Array(15000);
              for (let i = 0; i < 15000; i += 97) bytes[i] = i;
              const wanted = bytes.slice(from, from + 9000).join();
              return bytes.copyWithin(to, from, from + 9000).subarray(to, to + 9000).join() === wanted;
            })""")).isEqualTo(BsonBoolean.TRUE);
    }

    @Test
    void anEmptiedDocumentCannotBeNamedForFree() {
        BsonDocument wide = new BsonDocument();
        IntStream.range(0, 2_000).forEach(field -> wide.put("f" + field, BsonNull.VALUE));
        assertThatThrownBy(() -> call("x => { for (const f in x) delete x[f]; return Array(1000).fill(x) }", wide))
                .isInstanceOfSatisfying(OstracaException.class, error -> assertThat(error.code())
                        .isEqualTo(146));
    }

    @Test
    void ordinaryRecursionFits() {
        assertThat(call("function f(n = 300) { return n && 1 + f(n - 1) }")).isEqualTo(new BsonInt32(300));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '#', textBlock = """
        50    | maxTimeMS    | () => { for (;;) try { for (;;); } catch {} }
        50    | maxTimeMS    | () => /^(a+)+$/.test('a'.repeat(60) + 'b')
        50    | maxTimeMS    | () => Array.prototype.indexOf.call({length: 2 ** 50}, 1)
        50    | maxTimeMS    | (() => { for (;;); })()
        50    | maxTimeMS    | () => ({get a() { for (;;); }})
        50    | maxTimeMS    | () => { throw {toJSON() {}, toString() { for (;;); }} }
        139   | memory limit | () => { try { new ArrayBuffer(1e9) } catch {} }
        139   | memory limit | () => { for (const all = []; ; ) all.push(new Uint8Array(1 << 20).fill(1)) }
        139   | stack limit  | function f() { try { f() } catch { f() } }
        139   | stack limit  | () => JSON.parse('['.repeat(1e5))
        139   | stack limit  | () => eval('('.repeat(1e5))
        17279 | itself       | () => { const a = {}; a.a = a.b = a; return a }
        16985 | null byte    | () => ({'a\\0': 1})
        139   | invalid      | () => NumberDecimal('x')
        139   | invalid      | () => Object.assign(ObjectId(), {str: '000102030405060708090a0b'.slice(1) + ';[9;'})
        139   | asynchronous | async () => 1
        139   | function     | 5
        139   | no code      | (Math.random(), () => 1)
        """)
    void aHostileScriptEndsWithAnError(int code, String message, String source) {
        assertFails(code, message, code == 50 ? 30 : 0, source);
        assertThat(call("() => 1 + 1")).isEqualTo(new BsonInt32(2));
    }

    @Test
    @Tag("long")
    void anEndlessScriptGivesUpItsPlaceAndThenEnds() {
        CompletableFuture<Void> endless =
                CompletableFuture.runAsync(() -> assertFails(139, "time limit of 5 s", 0, "() => { for (;;); }"));
        Awaitility.await().until(() -> POOL.load() == 1);
        assertThat(ENV.await(POOL.submit(endless::isDone))).isFalse();
        endless.join();
    }

    @Test
    void itRunsOnlyOnAWorker() {
        assertThatThrownBy(() -> new Script("() => 1", true).check(new Host(ENV, Workspace.UNSHARED, () -> {}, null)))
                .hasMessageContaining("cannot run");
    }

    /** Only the engine can see through a proxy, so the second of each pair is not read from its heap. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "[0, -1, 2 ** 31, -0, 0.1, -1e300, NaN, Infinity, -Infinity, true, false, null, undefined]",
                "['', 'é', '€😀', 'a' + 'b'.repeat(3), 'x'.repeat(5000).slice(3), 'y'.repeat(9000) + 'z'.repeat(9000)]",
                "['é', '€😀', String.fromCharCode(0xfeff, 97)]",
                "String.fromCharCode(0xd800, 97)",
                "[5n, -5n, 2n ** 31n, -(2n ** 63n), 2n ** 63n - 1n, NumberLong(-7), NumberLong('9007199254740993')]",
                "[new Date(5), new Date(-1e12), new Date(NaN), ObjectId('000102030405060708090a0b')]",
                "{b: 1, 2: 1, 1: 1}",
                "{b: 1, 4000000000: 1}",
                "{a: 1, [Symbol()]: 2}",
                "{a: 1, get b() { return 2 }}",
                "Object.defineProperty({a: 1}, 'hidden', {value: 2})",
                "(o => (delete o.b, o.d = {e: []}, o))({a: 1, b: 2, c: 3})",
                "(a => (a.length = 3, a))([1])",
                "(a => (a.pop(), a))([1, 2])",
                "[1, , 3]",
                "new (class { a = 1 })()",
                "(x.d++, x.a[0]++, x.l++, [x, x.a, {...x}])"
            })
    void aValueIsReadFromTheHeapAsTheEngineWouldSendIt(String expression) {
        BsonValue given = value("{d: 1.0, a: [2.0], l: {$numberLong: '3'}}");
        assertThat(RawDocument.of(call("x => ({v: " + expression + "})", given).asDocument())
                        .toBytes())
                .isEqualTo(RawDocument.of(call("x => new Proxy({v: " + expression + "}, {})", given)
                                .asDocument())
                        .toBytes());
    }

    /** A document among them makes all come as text. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "[]",
                "[0, -1, 2147483647, -2147483648, true, false, null, '']",
                "[1, 2, 3, 4, 5, 6, 7, 8, 9]",
                "['length', '7', 'é\\u0000ÿ', 'same', 'same']",
                "['a', '€']",
                "[1, 2.0, {$numberLong: '3'}]",
                "['0123456789012345678901234567890123456789012345678901234567890123']",
                "['01234567890123456789012345678901234567890123456789012345678901234']"
            })
    void simpleArgumentsArriveAsOthersDo(String json) {
        String uses =
                "a.map(x => [x, typeof x, x + 'more', Object.keys({[x]: 1}), String(x).length, a.indexOf(x), Number(x)])";
        BsonArray arguments = value(json).asArray();
        assertThat(call("(...a) => " + uses, arguments.toArray(BsonValue[]::new)))
                .isEqualTo(call("({a}) => " + uses, new BsonDocument("a", arguments)));
    }

    @Test
    void theLanguageWorks() {
        assertThat(call("""
() => {
  class A { #p = 1; static q = 2; get p() { return this.#p } m(...rest) { return rest.length } }
  class B extends A { m() { return super.m(1, 2) + this.p + A.q } }
  function* numbers() { try { yield 1; yield* [2, 3] } finally { yield 4 } }
  const [x, , y = 9, ...z] = numbers();
  const o = {x, y, ['k' + y]: 1.5, ...{z}};
  delete o.x;
  o.w ??= typeof o.v?.u;
  let n = 0;
  outer: for (const i of [1, 2, 3]) for (let j = 0; ; j++) { if (j > i) continue outer; n += (i << j) ^ (~j >>> 28) % 7 }
  try { switch (n & 1) { case 0: null.a; default: throw new RangeError('odd') } } catch ({name}) { o.error = name }
  return JSON.stringify([new B().m(), o, n, String(3n ** 50n / 7n), (0.1 + 0.2).toFixed(18), parseFloat('1.25e-7'),
    'Ab12 ab3'.replace(/(?<word>[a-z]+)(\\d+?)(?!x)/gi, '$2$<word>'), [10, 9, 1].sort((a, b) => a - b), 'é'.normalize('NFD').length,
    new Date('2020-02-29T12:00:00Z').getUTCDay(), [...new Map([[1, 2]]).keys()], new Int16Array([3, -1]).sort()[0]]);
}""")).isEqualTo(new BsonString("""
[5,{"y":3,"k3":1.5,"z":[4],"w":"undefined","error":"RangeError"},67,\
"102556855384550369824321","0.300000000000000044",1.25e-7,"1Ab2 3ab",[1,9,10],2,6,[1],-1]"""));
    }
}
