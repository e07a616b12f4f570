import { useRef, useState } from "react";
import type { Draft } from "./draft";

/** The fields that a person has edited, and what each was when they began. The rest of a form follows other people's edits. */
export interface Touched<Values> {
  touched: Partial<Values>;
  base?: Partial<Values>;
}

export const untouched = { touched: {} };

interface Options<Read, Values, Unsaved> {
  draft: Draft<Unsaved>;
  /** The record as it was last read. */
  read: Read;
  /** Reads it from the server again. It gives null if the record is gone. */
  reread: () => Promise<Read | null | undefined>;
  valuesOf: (read: Read) => Values;
  /** What would be sent for some values. Two edits clash only if this differs. */
  meaning?: (values: Values) => unknown;
}

/** A form's edit of a record, which can never undo an edit that its person has not seen. */
export interface RecordEdit<Read, Values> {
  values: Values;
  saved: Values;
  /** The fields that somebody else has changed too, to something else. */
  clashes: (keyof Values)[];
  set: (changed: Partial<Values>) => void;
  /** Settles a clash for the person's own value, or for the saved one. */
  settle: (field: keyof Values, keep: "mine" | "theirs") => void;
  /**
   * Reads the record again and, unless a field clashes, calls send with it and with the edit on top of it. send must
   * pass the record's revision on. It returns whether the edit was saved, and then clears the draft.
   */
  save: (send: (fresh: Read, values: Values) => Promise<unknown>) => Promise<boolean>;
  pending: boolean;
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Returns the entries of one object that differ from another's. */
export function differences<Shape extends object>(before: Shape, after: Partial<Shape>): Partial<Shape> {
  const differs = ([name, value]: [string, unknown]): boolean => !same(value, before[name as keyof Shape]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<Shape>;
}

export function useEdit<Read extends { revision: string }, Values extends object, Unsaved extends Touched<Values>>({
  draft,
  read,
  reread,
  valuesOf,
  meaning = (values) => values,
}: Options<Read, Values, Unsaved>): RecordEdit<Read, Values> {
  const [newer, setNewer] = useState<{ than: string; read: Read }>();
  const [pending, setPending] = useState(false);
  const saving = useRef(false);
  const saved = valuesOf(newer?.than === read.revision ? newer.read : read);
  const { touched, base = {} }: Touched<Values> = draft.value;

  function clashesWith(theirs: Values): (keyof Values)[] {
    const agrees = (side: Partial<Values>, field: keyof Values): boolean =>
      !(field in side) || same(meaning({ ...theirs, [field]: side[field] }), meaning(theirs));
    return (Object.keys(touched) as (keyof Values)[]).filter(
      (field) => !agrees(base, field) && !agrees(touched, field),
    );
  }

  function store(next: Partial<Values>, began: Partial<Values>): void {
    const edited = differences(saved, next);
    const bases = Object.entries({ ...saved, ...began }).filter(([field]) => field in edited);
    draft.set({ ...draft.value, touched: edited, base: Object.fromEntries(bases) });
  }

  async function save(send: (fresh: Read, values: Values) => Promise<unknown>): Promise<boolean> {
    if (saving.current) return false;
    saving.current = true;
    setPending(true);
    try {
      // If it cannot be read, the mutation says why, and its revision still protects the record.
      const fresh = (await reread().catch(() => null)) ?? read;
      setNewer({ than: read.revision, read: fresh });
      const theirs = valuesOf(fresh);
      if (clashesWith(theirs).length > 0 || !(await send(fresh, { ...theirs, ...touched }))) return false;
      draft.clear();
      return true;
    } finally {
      saving.current = false;
      setPending(false);
    }
  }

  return {
    values: { ...saved, ...touched },
    saved,
    clashes: clashesWith(saved),
    set: (changed) => store({ ...touched, ...changed }, base),
    settle: (field, keep) =>
      store(keep === "mine" ? touched : { ...touched, [field]: saved[field] }, { ...base, [field]: saved[field] }),
    save,
    pending,
  };
}
