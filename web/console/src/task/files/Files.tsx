import { Download, Eye, File, FileImage, FileText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { pathOf } from "../../api/signed";
import { Button, ButtonLink } from "../../ui/Button";
import { bytes } from "../../ui/format";
import styles from "./Files.module.css";
import { previewOf, type StoredFile, typeOf } from "./file";
import { Preview } from "./Preview";

const icons = { image: FileImage, markdown: FileText, text: FileText };

/** Files, each with its type, size, preview and download. The list only ever grows at its end. */
export function Files({ files }: { files: StoredFile[] }): ReactNode {
  const [previewed, setPreviewed] = useState<number>();
  const shown = previewed === undefined ? undefined : files[previewed];
  return (
    <>
      <ul className={styles.files}>
        {files.map((file, index) => {
          const preview = previewOf(file);
          const Icon = preview ? icons[preview] : File;
          const { fileName } = file;
          return (
            <li key={new URL(file.fileUrl).pathname}>
              <Icon />
              <span className="truncate" title={fileName}>
                {fileName}
              </span>
              <span className="muted" title={file.mimeType}>
                {typeOf(file)} · {bytes(file.fileSize)}
              </span>
              {preview && (
                <Button
                  variant="quiet"
                  small
                  icon={Eye}
                  label={`Preview ${fileName}`}
                  onClick={() => setPreviewed(index)}
                />
              )}
              <ButtonLink
                variant="quiet"
                small
                icon={Download}
                label={`Download ${fileName}`}
                href={pathOf(file.fileUrl)}
                download={fileName}
              />
            </li>
          );
        })}
      </ul>
      {shown && <Preview file={shown} onClose={() => setPreviewed(undefined)} />}
    </>
  );
}
