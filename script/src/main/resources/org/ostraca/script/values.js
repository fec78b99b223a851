// Takes values from ValueWriter, and gives them to ValueReader. Those classes describe the two forms.

const { parse } = JSON;
const { keys, is } = Object;
const { isArray } = Array;
const MAX_DEPTH = 200;

/** All that this call has received, by number. The map is filled only if something is sent back. */
let received = [];
const numbers = new Map();
let numbered = 0;

// What the mailbox's signal says. Mailbox.java has the same numbers.
const ARGUMENTS_READY = 1, DATABASE = 2, RESULT = 3, ANSWERED_AS_USUAL = 4, ANSWERED = 5;

/** What a write of one document answers, and some of those that are parsed already. */
const USUAL = '{"acknowledged":true,"insertedId":null,"matchedCount":1,"modifiedCount":1,"upsertedCount":0}';
const usual = Array.from({ length: 8 }, () => parse(USUAL));
let usualLeft = usual.length;

/** Room for a call's arguments, which Mailbox.java fills in if they are few and simple. */
const scalars = Array.from({ length: 8 }, () => ' '.repeat(64));

/** EngineHeap finds this by its first two elements, and uses the others in place. Its length must never change. */
const mailbox = [0x4f535452, 0x41434121, null, received, Object.prototype, ObjectId.prototype, NumberLong.prototype, Math.abs,
  null, 0, scalars, USUAL];

/** Makes Mailbox.java look at the signal. The clock is the engine's shortest way out. */
const ring = Date.now;

/** The database's errors in this call, in order. */
const refusals = [];

const revivers = {
  o(str) { return { __proto__: ObjectId.prototype, str }; },
  l(digits) { return { __proto__: NumberLong.prototype, exact: BigInt(digits) }; },
  m(digits) { return { __proto__: NumberDecimal.prototype, digits }; },
  d: millis => new Date(millis),
  n: Number,
  T: ([t, i]) => Timestamp(t, i),
  b: ([subtype, base64]) => BinData(subtype, base64),
  r([pattern, flags]) {
    try {
      return new RegExp(pattern, flags);
    } catch {
      return Opaque(`/${pattern}/${flags}`);
    }
  },
  u: () => undefined,
  '<': () => MinKey,
  '>': () => MaxKey,
  '=': Opaque,
};

const request = [null, null, null, null, null];

function useDatabase(collection, method, first, second, third) {
  request[0] = collection;
  request[1] = method;
  request[2] = first;
  request[3] = second;
  request[4] = third;
  mailbox[2] = request;
  mailbox[9] = DATABASE;
  ring();
  if (mailbox[9] === ANSWERED_AS_USUAL) return usualLeft > 0 ? usual[--usualLeft] : parse(USUAL);
  if (mailbox[9] === ANSWERED) return receive(invoke('answer', '', ''));
  // A getter may use the database, and so the request, while this is encoded.
  return receive(host('database', send([collection, method, first, second, third], 0)));
}

function finish(result) {
  mailbox[2] = result;
  mailbox[9] = RESULT;
  ring();
  host('result', send(result, 0));
}

function receive(text) {
  switch (text[0]) {
    case ' ': return link(text);
    case '!': return refuse(receive(text.slice(1)));
    default: return parse(text);
  }
}

function refuse({ errmsg, ...details }) {
  const error = Object.assign(new Error(errmsg), details, { name: 'MongoServerError' });
  refusals.push(error);
  throw error;
}

function link(text) {
  const message = parse(text);
  const values = message[0];
  const links = message[1];
  for (let child = 1, at = 0; at < links.length; child++, at += 3) {
    const kind = links[at + 2];
    if (kind) values[child] = revivers[kind](values[child]);
    values[links[at]][links[at + 1]] = values[child];
  }
  if (received.length === 0) mailbox[3] = received = values;
  else for (let at = 0; at < values.length; at++) received.push(values[at]);
  return values[0][0];
}

function numberOf(value) {
  for (; numbered < received.length; numbered++) numbers.set(received[numbered], numbered);
  return numbers.get(value) ?? -1;
}

const token = (kind, text) => `${kind}${text.length};${text}`;

function send(value, depth) {
  switch (typeof value) {
    case 'number': return is(value, -0) ? 'n-0;' : `n${value};`;
    case 'string': return `s${value.length};${value}`;
    case 'boolean': return value ? 't' : 'f';
    case 'undefined': return 'u';
    case 'bigint': return `l${value};`;
    case 'object': return value === null ? 'z' : sendObject(value, depth);
    case 'function': return value === MinKey ? '<' : value === MaxKey ? '>' : token('c', String(value));
    default: throw new TypeError('A symbol has no BSON form');
  }
}

function sendObject(value, depth) {
  if (depth > MAX_DEPTH) host('tooDeep');
  if (isArray(value)) {
    let text = `[${numberOf(value)};`;
    for (let at = 0; at < value.length; at++) text += send(value[at], depth + 1);
    return text + '.';
  }
  const special = value.__proto__ === Object.prototype ? undefined : sendSpecial(value, depth);
  if (special !== undefined) return special;
  const names = keys(value);
  let text = `{${numberOf(value)};`;
  for (let at = 0; at < names.length; at++) {
    const name = names[at];
    text += `s${name.length};${name}${send(value[name], depth + 1)}`;
  }
  return text + '.';
}

function sendSpecial(value, depth) {
  if (value instanceof Date) return `d${value.getTime() || 0};`;
  if (value instanceof ObjectId) return `o${value.str};`;
  if (value instanceof NumberLong) return `l${value.exact};`;
  if (value instanceof NumberInt) return `i${value.value};`;
  if (value instanceof Double) return `D${send(value.value, depth).slice(1)}`;
  if (value instanceof NumberDecimal) return token('m', value.digits);
  if (value instanceof Timestamp) return `T${value.t};${value.i};`;
  if (value instanceof BinData) return `b${value.type};${token('', value.data)}`;
  if (value instanceof Opaque || (value instanceof RegExp && numberOf(value) >= 0)) return `=${numberOf(value)};`;
  if (value instanceof RegExp) return token('r', value.source) + token('', value.flags);
  if (value instanceof Cursor) return send(value.toArray(), depth + 1);
  if (value instanceof Promise) throw new TypeError('A script cannot be asynchronous');
  return undefined;
}
