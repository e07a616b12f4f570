import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { isFromChecks } from "../checks/result";
import { Notice } from "../ui/Badge";
import type { Prompt } from "./prompts";
import { executionUrl, shortened } from "./words";
/** Says which attempt a prompt is on, why the one before failed, and why it failed itself. Its checks say their own. */
export function Attempts({ run }: { run: NonNullable<Prompt["execution"]> }): ReactNode {
  const { attempt, retryOf, error } = run;
  return (
    <>
      {retryOf?.error && (
        <p className="muted">
          Attempt {attempt}. The one before failed: {shortened(retryOf.error.message)}
        </p>
      )}
      {error && !isFromChecks(error) && !run.reverts && (
        <Notice tone="red" icon={TriangleAlert}>
          {shortened(error.message)} <Link to={executionUrl(run)}>Details</Link>
        </Notice>
      )}
    </>
  );
}
