// Compares the served schema with the one in a file, and prints a JSON object: what would break
// a client of that one, and the served schema without its descriptions.
import { readFileSync } from "node:fs";
import { buildClientSchema, buildSchema, findBreakingChanges, getIntrospectionQuery, printSchema } from "graphql";

const query = getIntrospectionQuery({ descriptions: false, inputValueDeprecation: true });
const response = await fetch(`${process.env.ERRAND_URL}/graphql?${new URLSearchParams({ query })}`);
const served = printSchema(buildClientSchema((await response.json()).data));
const [before, after] = [readFileSync(process.argv[2], "utf8"), served].map((text) => buildSchema(text));

// The library does not count a changed default as a break.
function defaults(schema) {
  const fields = Object.values(schema.getTypeMap()).flatMap((type) =>
    Object.values(type.getFields?.() ?? {}).map((field) => [`${type}.${field.name}`, field]),
  );
  const args = fields.flatMap(([name, field]) => (field.args ?? []).map((arg) => [`${name}(${arg.name}:)`, arg]));
  return new Map([...fields, ...args].map(([name, { defaultValue }]) => [name, JSON.stringify(defaultValue)]));
}
const now = defaults(after);
const changed = [...defaults(before)].filter(([name, value]) => value !== undefined && now.has(name) && now.get(name) !== value);

const breaks = [
  ...findBreakingChanges(before, after).map((change) => change.description),
  ...changed.map(([name]) => `${name} has another default.`),
];
console.log(JSON.stringify({ breaks, served: `${served}\n` }));
