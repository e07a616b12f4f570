// Runs the audits of the GraphQL over HTTP specification, and prints the result of each.
import { auditServer } from "graphql-http";

for (const { status, name, reason } of await auditServer({ url: `${process.env.ERRAND_URL}/graphql` })) {
  console.log(status, name, reason ?? "");
}
