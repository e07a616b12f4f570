import type { ReactNode } from "react";
import styles from "./Details.module.css";

// Control and format characters, unusual spaces, and other invisible characters. Space, tab and line feed are shown
// as they are.
const unseen = /((?:(?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])+)/u;

function names(characters: string): string {
  const hex = (character: string): string => (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return Array.from(characters, (character) => `U+${hex(character).padStart(4, "0")}`).join(" ");
}

/** Shows text in which each invisible or bidirectional control character is replaced with its name. */
export function Visible({ text }: { text: string }): ReactNode {
  return text.split(unseen).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <mark key={index} className={styles.unseen} title="Invisible characters">
        {names(part)}
      </mark>
    ),
  );
}

/** Names the characters that would reorder prose, or hide words in it. Others, such as an emoji's joiners, stay. */
export function straighten(prose: string): string {
  return prose.replace(/[\p{Bidi_Control}\u{e0000}-\u{e007f}]+/gu, (characters) => `⟨${names(characters)}⟩`);
}
