// The types and helpers of MongoDB's shell. This file, values.js and calls.js make one module.

/** Asks Run.answer for something. Both ways it is text. */
const invoke = globalThis.java_invoke;
const host = (request, text = '') => invoke(request, '', text.toWellFormed());

/** A constructor that also works without `new`. */
function type(name, initialize, methods) {
  const constructor = function (...given) {
    const value = Object.create(constructor.prototype);
    initialize(value, ...given);
    return value;
  };
  Object.defineProperty(constructor, 'name', { value: name });
  Object.defineProperties(constructor.prototype, Object.getOwnPropertyDescriptors(methods));
  for (const method of Object.keys(methods)) {
    Object.defineProperty(constructor.prototype, method, { enumerable: false });
  }
  return constructor;
}

const ObjectId = type('ObjectId', (id, hex = host('objectId')) => {
  id.str = hex instanceof ObjectId ? hex.str : String(hex).toLowerCase();
  if (!/^[0-9a-f]{24}$/.test(id.str)) throw new Error('An ObjectId has 24 hexadecimal digits');
}, {
  valueOf() { return this.str; },
  toHexString() { return this.str; },
  toString() { return `ObjectId("${this.str}")`; },
  toJSON() { return { $oid: this.str }; },
  equals(other) { return other instanceof ObjectId && other.str === this.str; },
  getTimestamp() { return new Date(parseInt(this.str.slice(0, 8), 16) * 1000); },
});

const NumberLong = type('NumberLong', (long, value = 0) => {
  long.exact = value instanceof NumberLong ? value.exact : BigInt(typeof value === 'number' ? Math.trunc(value) : value);
  if (BigInt.asIntN(64, long.exact) !== long.exact) throw new RangeError('A NumberLong has 64 bits');
}, {
  get floatApprox() { return Number(this.exact); },
  get top() { return Number(BigInt.asUintN(32, this.exact >> 32n)); },
  get bottom() { return Number(BigInt.asUintN(32, this.exact)); },
  valueOf() { return Number(this.exact); },
  toNumber() { return Number(this.exact); },
  toBigInt() { return this.exact; },
  compare(other) { return Math.sign(Number(this.exact - other.exact)); },
  toString() { return Math.abs(this) < 2 ** 31 ? `NumberLong(${this.exact})` : `NumberLong("${this.exact}")`; },
  toJSON() { return { $numberLong: String(this.exact) }; },
});

const NumberInt = type('NumberInt', (int, value = 0) => { int.value = value | 0; }, {
  valueOf() { return this.value; },
  toNumber() { return this.value; },
  toString() { return `NumberInt(${this.value})`; },
  toJSON() { return this.value; },
});

/** A procedure's whole numbers are integers otherwise. */
const Double = type('Double', (double, value = 0) => { double.value = Number(value); }, {
  valueOf() { return this.value; },
  toString() { return `Double(${this.value})`; },
  toJSON() { return this.value; },
});

const NumberDecimal = type('NumberDecimal', (decimal, value = 0) => {
  decimal.digits = value instanceof NumberDecimal ? value.digits : String(value);
}, {
  toString() { return `NumberDecimal("${this.digits}")`; },
  toJSON() { return { $numberDecimal: this.digits }; },
});

const Timestamp = type('Timestamp', (timestamp, t = 0, i = 0) => Object.assign(timestamp, { t, i }), {
  getTime() { return this.t; },
  getInc() { return this.i; },
  toString() { return `Timestamp(${this.t}, ${this.i})`; },
  toJSON() { return { $timestamp: { t: this.t, i: this.i } }; },
});

const BinData = type('BinData', (binary, subtype, base64) => Object.assign(binary, { type: subtype, data: String(base64) }), {
  base64() { return this.data; },
  hex() { return host('base64ToHex', this.data); },
  subtype() { return this.type; },
  length() { return this.hex().length / 2; },
  toString() { return `BinData(${this.type},"${this.data}")`; },
  toJSON() { return { $binary: this.data, $type: this.type.toString(16).padStart(2, '0') }; },
});

function HexData(subtype, hex) { return BinData(subtype, host('hexToBase64', String(hex))); }
function UUID(text = host('uuid')) { return HexData(4, text.replaceAll('-', '')); }

/** A value that JavaScript has no form for. It can be passed on as it is. */
const Opaque = type('Opaque', (opaque, text) => { opaque.text = text; }, {
  toString() { return this.text; },
  toJSON() { return undefined; },
});

function bound(name, field) {
  const value = function () { return value; };
  return Object.assign(value, { toString: () => `[object ${name}]`, toJSON: () => ({ [field]: 1 }) });
}
const MinKey = bound('MinKey', '$minKey');
const MaxKey = bound('MaxKey', '$maxKey');

function ISODate(text) {
  if (text === undefined) return new Date();
  const parts = /^(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d)(\.\d+)?)?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/.exec(text);
  if (!parts) throw new Error(`'${text}' is not an ISO date`);
  const [, year, month, day, hour = '00', minute = '00', second = '00', fraction = '', zone = 'Z'] = parts;
  const offset = zone === 'Z' ? zone : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
  const date = new Date(`${year}-${month}-${day}T${hour}:${minute}:${second}${fraction}${offset}`);
  if (isNaN(date)) throw new Error(`'${text}' is not an ISO date`);
  return date;
}

function spell(value, indent) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (value === MinKey || value === MaxKey) return spell(value.toJSON(), '').replace(/\s+/g, ' ');
  if (value instanceof Date) return `ISODate("${value.toISOString().replace('.000Z', 'Z')}")`;
  const array = Array.isArray(value);
  if (!array && (typeof value !== 'object' || value === null || value instanceof RegExp || typeof value.toJSON === 'function')) {
    return String(value);
  }
  const inner = indent + '\t';
  const parts = array
    ? value.map(element => inner + spell(element, inner))
    : Object.keys(value).map(name => `${inner}${JSON.stringify(name)} : ${spell(value[name], inner)}`);
  const [open, close] = array ? '[]' : '{}';
  return parts.length ? `${open}\n${parts.join(',\n')}\n${indent}${close}` : `${open} ${close}`;
}
const tojsononeline = value => spell(value, '').replace(/\n\t*/g, ' ');
function tojson(value) {
  const text = spell(value, '');
  return text.length < 80 ? tojsononeline(value) : text;
}

const discard = () => {};
Object.assign(globalThis, {
  ObjectId, NumberLong, NumberInt, NumberDecimal, Timestamp, BinData, HexData, UUID, MinKey, MaxKey, ISODate,
  Double, Long: NumberLong, Int32: NumberInt, Decimal128: NumberDecimal,
  tojson, tojsononeline,
  hex_md5: text => host('md5', String(text)),
  isNumber: value => typeof value === 'number',
  isString: value => typeof value === 'string',
  isObject: value => typeof value === 'object',
  assert(condition, message = 'assert failed') { if (!condition) throw new Error(message); },
  print: discard,
  printjson: discard,
  console: { log: discard, warn: discard, error: discard },
});
Object.assign(Array, {
  sum: values => (values.length ? values.reduce((sum, value) => sum + value) : null),
  avg: values => (values.length ? Array.sum(values) / values.length : null),
  stdDev(values) {
    const mean = Array.avg(values);
    return Math.sqrt(Array.avg(values.map(value => (value - mean) ** 2)));
  },
  contains: (values, wanted) => values.some(value => value == wanted),
  unique: values => values.filter((value, at) => values.findIndex(other => other == value) === at),
});
// The engine's own generator would start every call from the same state.
Math.random = () => Number(host('random'));
for (const name of ['java_invoke', 'Javy', 'plugin']) delete globalThis[name];
