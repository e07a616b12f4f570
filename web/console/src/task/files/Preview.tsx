import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useFirstRead } from "../../api/retry";
import { pathOf } from "../../api/signed";
import { ButtonLink } from "../../ui/Button";
import { Buttons, Dialog } from "../../ui/Dialog";
import { bytes } from "../../ui/format";
import { Markdown } from "../../ui/Markdown";
import { Pending } from "../../ui/States";
import styles from "./Files.module.css";
import { previewOf, type StoredFile, typeOf } from "./file";

/** How many bytes of a text are read. */
const longest = 100_000;

export function Preview({ file, onClose }: { file: StoredFile; onClose: () => void }): ReactNode {
  const isImage = previewOf(file) === "image";
  return (
    <Dialog title={file.fileName} wide onClose={onClose}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section className={styles.preview} aria-label="Content" tabIndex={0}>
        {isImage ? <Picture file={file} /> : <Text file={file} />}
      </section>
      <Buttons>
        <p className={`muted ${styles.about}`}>
          {typeOf(file)} · {bytes(file.fileSize)}
          {!isImage && file.fileSize > longest && `. Only the first ${bytes(longest)} are shown.`}
        </p>
        <ButtonLink icon={Download} href={pathOf(file.fileUrl)} download={file.fileName}>
          Download
        </ButtonLink>
      </Buttons>
    </Dialog>
  );
}

function Picture({ file }: { file: StoredFile }): ReactNode {
  const [broken, setBroken] = useState<string>();
  if (broken === file.fileUrl) return <p className="muted">This image could not be shown.</p>;
  return <img src={pathOf(file.fileUrl)} alt={file.fileName} onError={() => setBroken(file.fileUrl)} />;
}

function Text({ file }: { file: StoredFile }): ReactNode {
  const [{ text, error }, setState] = useState<{ text?: string; error?: unknown }>({});
  async function refetch(): Promise<void> {
    try {
      setState({ text: await readStart(file) });
    } catch (error) {
      setState({ error });
    }
  }
  useFirstRead(error, refetch);
  if (text === undefined) return <Pending query={{ error, refetch }} />;
  if (text === "") return <p className="muted">This file is empty.</p>;
  return previewOf(file) === "markdown" ? <Markdown text={text} /> : <pre>{text}</pre>;
}

async function readStart(file: StoredFile): Promise<string> {
  const isCut = file.fileSize > longest;
  const response = await fetch(pathOf(file.fileUrl), { headers: isCut ? { Range: `bytes=0-${longest - 1}` } : {} });
  if (!response.ok) throw new Error(`The server answered with status ${response.status}.`);
  const start = (await response.arrayBuffer()).slice(0, longest);
  return new TextDecoder().decode(start, { stream: isCut }); // A stream holds back a character that the cut split.
}
