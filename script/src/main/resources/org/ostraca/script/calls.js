// Compiles the one script of an image, and calls it.

const evaluate = eval;

/** Reads all its documents when the first is wanted. */
class Cursor {
  #read;
  #options = {};
  #documents;
  #position = 0;

  constructor(read) { this.#read = read; }
  #all() { return (this.#documents ??= this.#read(this.#options)); }
  #with(option, value) {
    if (this.#documents) throw new Error(`${option} must come before the cursor is read`);
    this.#options[option] = value;
    return this;
  }

  sort(order) { return this.#with('sort', order); }
  skip(count) { return this.#with('skip', count); }
  limit(count) { return this.#with('limit', count); }
  hint(index) { return this.#with('hint', index); }
  collation(rules) { return this.#with('collation', rules); }
  hasNext() { return this.#position < this.#all().length; }
  next() { return this.hasNext() ? this.#all()[this.#position++] : null; }
  toArray() { return [...this]; }
  forEach(action) { this.toArray().forEach(action); }
  map(change) { return this.toArray().map(change); }
  *[Symbol.iterator]() { while (this.hasNext()) yield this.next(); }
}

class Collection {
  constructor(name) { this.name = name; }
  find(filter, projection, options) {
    return new Cursor(more => useDatabase(this.name, 'find', filter, projection, { ...options, ...more }));
  }
  aggregate(pipeline, options) {
    return new Cursor(more => useDatabase(this.name, 'aggregate', pipeline, { ...options, ...more }));
  }
}
for (const method of ['findOne', 'countDocuments', 'insertOne', 'insertMany', 'updateOne', 'updateMany', 'replaceOne',
  'deleteOne', 'deleteMany', 'findOneAndUpdate', 'findOneAndReplace', 'findOneAndDelete']) {
  Collection.prototype[method] = function (a, b, c) { return useDatabase(this.name, method, a, b, c); };
}
const getCollection = name => new Collection(name);

/** The collections that the script names are made once, and any other when it is used. */
function databaseFor(source) {
  const named = source.matchAll(/\bdb\.(\w+)/g).map(([, name]) => [name, getCollection(name)]);
  const others = new Proxy({}, { get: (_, name) => getCollection(name) });
  return Object.setPrototypeOf({ ...Object.fromEntries(named), getCollection }, others);
}

// A script's text always starts on the second line of what is evaluated, so that its columns stay as they are.
const POSITION = /<input>:(\d+):(\d+)/;
const lineOf = error => Number(POSITION.exec(error?.stack)?.[1] ?? 0) - 1;

function failureOf(text) {
  try {
    evaluate(text);
    return undefined;
  } catch (error) {
    return error;
  }
}

/** The engine knows only the line. The column is that of the token which ends the shortest text with the same error. */
function locate(error, head, source) {
  let low = 0;
  let high = source.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    // An open comment keeps a text that parses so far from running.
    const other = failureOf(`${head}${source.slice(0, middle)}\n/*`);
    if (other?.message === error.message && lineOf(other) === lineOf(error)) high = middle;
    else low = middle + 1;
  }
  const lines = source.slice(0, low).split('\n');
  return `${error} (line ${lines.length}, column ${Math.max(1, lines.at(-1).length)})`;
}

function build(head, source, tail) {
  try {
    return evaluate(head + source + tail);
  } catch (error) {
    throw error instanceof SyntaxError ? locate(error, head, source) : error;
  }
}

/** MongoDB also takes a function's body, whose last expression is its result. */
function buildBody(source) {
  const expression = `(function () { return (\n${source.trimEnd().replace(/;$/, '')}\n) })`;
  if (failureOf(expression) === undefined) return evaluate(expression);
  const whole = build('(function () {\n', source, '\n})');
  const returns = failureOf(`throw 0;\n${source}`) !== 0;
  return returns ? whole : evaluate(`(function () { return eval(${JSON.stringify('\n' + source)}) })`);
}

let script;
const receiver = {};

const calls = {
  compile(source, stored) {
    const declared = /^(\s|\/\/.*\n|\/\*[^]*?\*\/)*function\b/.test(source);
    script = stored || declared ? build('(\n', source.trimEnd().replace(/;$/, ''), '\n)') : buildBody(source);
    if (typeof script !== 'function') throw new TypeError('The script must be a function');
    if (stored) globalThis.db = databaseFor(source);
    mailbox[3] = received = [];
  },
  call(given, scope) {
    if (scope) Object.assign(globalThis, scope);
    return script.apply(receiver, given);
  },
  test(document) {
    globalThis.obj = document;
    return !!script.call(document);
  },
  map(document, scope) {
    const emitted = [];
    Object.assign(globalThis, scope);
    globalThis.emit = (...pair) => {
      if (pair.length !== 2) host('badEmit');
      // Encoded now, since the script may go on to change the value.
      emitted.push(send({ k: pair[0] ?? null, v: pair[1] }, 1));
    };
    script.call(document);
    host('result', `[-1;${emitted.join('')}.`);
  },
  fold(state, inputs) {
    for (let at = 0; at < inputs.length; at++) state = script(state, ...inputs[at]) ?? null;
    return state;
  },
};

function describe(error) {
  const position = POSITION.exec(error?.stack);
  const text = error instanceof Error || typeof error !== 'object' ? String(error) : tojsononeline(error);
  return text.slice(0, 2000) + (position ? ` (line ${position[1] - 1}, column ${position[2]})` : '');
}

mailbox[8] = function run() {
  try {
    if (mailbox[9] === ARGUMENTS_READY) finish(script.apply(receiver, scalars));
    const request = receive(invoke('request', '', ''));
    const result = calls[request[0]](request[1], request[2]);
    if (request[0] !== 'compile') finish(result);
  } catch (error) {
    const refusal = refusals.indexOf(error);
    if (refusal >= 0) host('refusal', String(refusal));
    host('error', describe(error));
  }
};
