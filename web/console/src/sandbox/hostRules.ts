// Rules and blocked hosts both come from the server in its normal form, so no parsing is needed here.
// The runner decides what is really reached; this only chooses what to show.
import type { RuleEffect, RuleFieldsFragment } from "../api/generated";

function split(host: string): { name: string; port: string | undefined } {
  const port = /:(\d+)$/.exec(host)?.[1];
  return { name: port ? host.slice(0, -port.length - 1) : host, port };
}

function covers({ effect, pattern }: RuleFieldsFragment, host: string): boolean {
  const [rule, blocked] = [split(pattern), split(host)];
  const sameName = rule.name.startsWith("*.") ? blocked.name.endsWith(rule.name.slice(1)) : rule.name === blocked.name;
  // No port means 80 and 443. Allowing only 443 may not be enough, but denying it is enough to stop HTTPS.
  const samePort = rule.port === blocked.port || (effect !== "ALLOW" && rule.port === "443" && !blocked.port);
  return sameName && samePort;
}

/** Returns the rule that now decides about a blocked host, if there is one. */
export function ruleForHost(rules: RuleFieldsFragment[], host: string): RuleFieldsFragment | undefined {
  const matching = rules.filter((rule) => rule.kind === "HOST" && covers(rule, host));
  const first = (effect: RuleEffect) => matching.find((rule) => rule.effect === effect);
  return first("DENY") ?? first("ASK") ?? first("ALLOW");
}

/** A runner forwards the machine's own ports when a prompt starts, so allowing one does not help the prompt that runs. */
export const isLocalPort = (host: string): boolean => split(host).name === "localhost";
