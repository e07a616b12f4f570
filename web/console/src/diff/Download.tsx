import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { readOnce } from "../api/client";
import { messageOf } from "../api/errors";
import { DiffPatchUrlDocument } from "../api/generated";
import { pathOf } from "../api/signed";
import { Button } from "../ui/Button";
import { toast } from "../ui/Toasts";

/** Downloads a diff's exact patch. It fetches the URL on click, because signed URLs expire. */
export function DownloadPatch({ id, excludes }: { id: string; excludes: string[] }): ReactNode {
  const [pending, setPending] = useState(false);
  async function download(): Promise<void> {
    setPending(true);
    try {
      const { node } = await readOnce(DiffPatchUrlDocument, { id, excludes });
      if (!(node && "diff" in node && node.diff)) throw new Error("This diff is gone.");
      Object.assign(document.createElement("a"), { href: pathOf(node.diff.patchUrl), download: "" }).click();
    } catch (error) {
      toast(messageOf(error), "error");
    }
    setPending(false);
  }
  return <Button variant="quiet" small icon={Download} label="Download patch" pending={pending} onClick={download} />;
}
