// Writes src/api/generated.ts: a typed document for each operation in src/**/*.graphql.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { codegen } from "@graphql-codegen/core";
import * as documentNodes from "@graphql-codegen/typed-document-node";
import * as operations from "@graphql-codegen/typescript-operations";
import { buildASTSchema, concatAST, isAbstractType, parse, Source, validate } from "graphql";

const read = (path) => parse(new Source(readFileSync(path, "utf8"), path));
const filename = "src/api/generated.ts";
const definition = read("../../schema.graphqls");
const schema = buildASTSchema(definition);
const documents = readdirSync("src", { recursive: true })
  .filter((name) => name.endsWith(".graphql"))
  .sort()
  .map((name) => ({ location: name, document: read(`src/${name}`) }));

const errors = validate(schema, concatAST(documents.map(({ document }) => document)));
if (errors.length > 0) {
  console.error(errors.join("\n\n"));
  process.exit(1);
}

const typed = await codegen({
  filename,
  schema: definition,
  documents,
  plugins: [{ operations: {} }, { documentNodes: {} }],
  pluginMap: { operations, documentNodes },
  config: {
    scalars: { ID: "string", DateTime: "string", Cursor: "string", Long: "number", JSON: "unknown", Upload: "null" },
    strictScalars: true,
    nonOptionalTypename: true,
    skipTypeNameForRoot: true,
    useTypeImports: true,
  },
});
const possibleTypes = Object.values(schema.getTypeMap())
  .filter(isAbstractType)
  .map((type) => [type.name, schema.getPossibleTypes(type).map(({ name }) => name)]);
writeFileSync(
  filename,
  `${typed}\nexport const possibleTypes = ${JSON.stringify(Object.fromEntries(possibleTypes))};\n`,
);
