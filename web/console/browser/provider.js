// Runs a real OpenID provider on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

/** The people at the provider, by what they sign in with. */
const people = {
  member: { email: "Member@example.com", email_verified: true, name: "New Member" },
  outsider: { email: "someone@example.org", email_verified: true },
  unverified: { email: "admin@example.com", email_verified: false },
  admin: { email: "admin@example.com", email_verified: true },
};

const form =
  '<!doctype html><main><form><input name="login" aria-label="Login"><button>Continue</button></form></main>';

/** Starts it with the clients "errand" and "other". A test may set `alter` to change requests before it sees them. */
export async function startProvider(t, callback) {
  const server = createServer().listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const running = { issuer: `http://127.0.0.1:${server.address().port}`, alter: undefined };
  const provider = new Provider(running.issuer, {
    clients: ["errand", "other"].map((id) => ({ client_id: id, client_secret: "secret", redirect_uris: [callback] })),
    claims: { email: ["email", "email_verified"], profile: ["name"] },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
  });

  async function logIn(request, response, accountId) {
    if (!accountId) return response.setHeader("Content-Type", "text/html").end(form);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  const serve = provider.callback();
  server.on("request", (request, response) => {
    const url = new URL(request.url, running.issuer);
    if (url.pathname.startsWith("/interaction/")) return logIn(request, response, url.searchParams.get("login"));
    running.alter?.(url, request.headers);
    request.url = url.pathname + url.search;
    return serve(request, response);
  });
  return running;
}
