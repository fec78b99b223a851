// Takes values from ValueWriter, and gives them to ValueReader. Those classes describe the two forms.

const { parse } = JSON;
const { keys, is } = Object;
const { isArray } = Array;
const MAX_DEPTH = 200;

/** All that this call has received, by number. The map is filled only if something is sent back. */
let received = [];
const numbers = new Map();
let numbered = 0;

/** EngineHeap finds this by its first two elements, and reads the others in place. Its length must never change. */
const mailbox = [0x4f535452, 0x41434121, null, received, Object.prototype, ObjectId.prototype, NumberLong.prototype, Math.abs, null];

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

/** Makes a request about a value. Its name starts with the question mark that also asks for the value as text. */
function post(request, value) {
  mailbox[2] = value;
  let text = invoke(request, '', '');
  if (text === '?') text = host(request.slice(1), send(value, 0));
  return receive(text);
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
