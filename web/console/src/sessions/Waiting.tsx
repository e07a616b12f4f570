import {
  type Announcements,
  closestCenter,
  DndContext,
  type DragEndEvent,
  KeyboardSensor,
  type Modifier,
  PointerSensor,
  type UniqueIdentifier,
  useSensor,
  useSensors,
} from "@dnd-kit/core";
import {
  SortableContext,
  sortableKeyboardCoordinates,
  useSortable,
  verticalListSortingStrategy,
} from "@dnd-kit/sortable";
import { CSS } from "@dnd-kit/utilities";
import { ArrowUpToLine, Check, Ellipsis, GripVertical, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import { type SessionPretaskFragment as Pretask, SessionCompletePretaskDocument } from "../api/generated";
import { Button } from "../ui/Button";
import { Menu, MenuItem } from "../ui/Menu";
import { useOrder } from "./order";
import { DeletePretask, PretaskDialog } from "./PretaskDialogs";
import styles from "./Queue.module.css";
import { headline } from "./words";

const rowsAtATime = 100;
const upright: Modifier[] = [({ transform }) => ({ ...transform, x: 0 })];
/** By default, the list scrolls under a row that is merely near its end, which then lands too far. */
const atTheEdge = { threshold: { x: 0, y: 0.04 }, acceleration: 2 };
const pointing = { activationConstraint: { distance: 3 } };
const typing = { coordinateGetter: sortableKeyboardCoordinates, scrollBehavior: "auto" as const };

/** Lists the prompts that wait, which a pointer or the keyboard can reorder. */
export function Waiting({ sessionId, pretasks }: { sessionId: string; pretasks: Pretask[] }): ReactNode {
  const [ordered, move] = useOrder(sessionId, pretasks);
  // A dialog outlives its row, so that an edit is not lost when the prompt starts meanwhile.
  const [opened, setOpened] = useState<Pretask>();
  const [deleting, setDeleting] = useState<Pretask>();
  const [shown, setShown] = useState(rowsAtATime);
  const rows = ordered.slice(0, shown);
  const complete = useAction(SessionCompletePretaskDocument);
  const sensors = useSensors(useSensor(PointerSensor, pointing), useSensor(KeyboardSensor, typing));
  const indexOf = (id: UniqueIdentifier): number => ordered.findIndex((each) => each.id === id);
  const place = (id: UniqueIdentifier): string => `place ${indexOf(id) + 1} of ${ordered.length}`;
  const announcements: Announcements = {
    onDragStart: ({ active }) => `Picked up the prompt at ${place(active.id)}.`,
    onDragOver: ({ over }) => (over ? `The prompt is over ${place(over.id)}.` : undefined),
    onDragEnd: ({ over }) => (over ? `Dropped the prompt at ${place(over.id)}.` : "The prompt was not moved."),
    onDragCancel: () => "The prompt was not moved.",
  };
  function drop({ active, over }: DragEndEvent): void {
    if (!over || over.id === active.id) return;
    move({
      id: String(active.id),
      side: indexOf(over.id) < indexOf(active.id) ? "before" : "after",
      of: String(over.id),
    });
  }
  return (
    <div className={styles.waiting}>
      {ordered.length === 0 && <p className="muted">No prompts are waiting.</p>}
      <DndContext
        sensors={sensors}
        collisionDetection={closestCenter}
        modifiers={upright}
        autoScroll={atTheEdge}
        accessibility={{ announcements }}
        onDragEnd={drop}
      >
        <SortableContext items={rows} strategy={verticalListSortingStrategy}>
          <ol aria-label="Waiting prompts">
            {rows.map((pretask, index) => (
              <Entry key={pretask.id} pretask={pretask} onOpen={() => setOpened(pretask)}>
                <MenuItem icon={Pencil} onClick={() => setOpened(pretask)}>
                  Edit
                </MenuItem>
                {index > 0 && (
                  <MenuItem icon={ArrowUpToLine} onClick={() => move({ id: pretask.id, side: "before", of: "" })}>
                    Move to the top
                  </MenuItem>
                )}
                <MenuItem icon={Check} onClick={() => complete.run({ id: pretask.id })}>
                  Mark as done
                </MenuItem>
                <MenuItem icon={Trash2} danger onClick={() => setDeleting(pretask)}>
                  Delete
                </MenuItem>
              </Entry>
            ))}
          </ol>
        </SortableContext>
      </DndContext>
      {ordered.length > shown && (
        <Button variant="quiet" small onClick={() => setShown(shown + rowsAtATime)}>
          Show more
        </Button>
      )}
      {opened && (
        <PretaskDialog
          pretask={pretasks.find(({ id }) => id === opened.id) ?? opened}
          onClose={() => setOpened(undefined)}
        />
      )}
      {deleting && <DeletePretask pretask={deleting} onClose={() => setDeleting(undefined)} />}
    </div>
  );
}

function Entry({
  pretask,
  onOpen,
  children,
}: {
  pretask: Pretask;
  onOpen: () => void;
  children: ReactNode;
}): ReactNode {
  const { canAct } = useViewer();
  const { attributes, listeners, setNodeRef, setActivatorNodeRef, transform, transition, isDragging } = useSortable({
    id: pretask.id,
  });
  const name = headline(pretask.content);
  return (
    <li
      ref={setNodeRef}
      className={styles.entry}
      data-dragging={isDragging}
      style={{ transform: CSS.Translate.toString(transform), transition }}
    >
      {canAct && (
        <Button
          ref={setActivatorNodeRef}
          className={styles.grip}
          variant="quiet"
          small
          icon={GripVertical}
          label={`Move: ${name}`}
          {...attributes}
          {...listeners}
        />
      )}
      <button type="button" className={`${styles.content} truncate`} onClick={onOpen}>
        {name}
      </button>
      {canAct && (
        <Menu trigger={<Button variant="quiet" small icon={Ellipsis} label={`Actions: ${name}`} />}>{children}</Menu>
      )}
    </li>
  );
}
