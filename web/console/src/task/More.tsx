import { type ReactNode, useTransition } from "react";
import { Button } from "../ui/Button";
import { FormError } from "../ui/Field";
import type { Paged } from "./paged";

/** What follows a paged list: why it could not be read, or the way to more of it. */
export function More({ list, label }: { list: Paged<unknown>; label: string }): ReactNode {
  const [pending, start] = useTransition();
  const { error, more, refetch } = list;
  if (!error && !more) return null;
  return (
    <>
      <FormError error={error} />
      <Button pending={pending} onClick={() => start(error || !more ? refetch : more)}>
        {error ? "Try again" : label}
      </Button>
    </>
  );
}
