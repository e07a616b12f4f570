import { Code, Command, Keyboard } from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { useViewer } from "../account/viewer";
import { WaitingDocument } from "../api/generated";
import { useLive } from "../api/live";
import { changesAttention, readReportEvery } from "../report/changes";
import { useHotkeys } from "../ui/hotkey";
import icon from "../ui/icon.svg";
import { Boundary, Loading } from "../ui/States";
import { ConnectionNotice } from "./ConnectionNotice";
import type { Control } from "./controls";
import { controlsOnPage } from "./controls";
import { places } from "./places";
import styles from "./Shell.module.css";
import { Shortcuts } from "./Shortcuts";
import { useWaitingInTitle } from "./title";

const Palette = lazy(() => import("./Palette"));

/** What surrounds every page: a side bar, or on a phone a bar at the bottom. */
export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [path, go] = useLocation();
  const viewer = useViewer();
  const [showsShortcuts, setShowsShortcuts] = useState(false);
  const [controls, setControls] = useState<Control[]>();
  useEffect(() => {
    function openPalette(event: KeyboardEvent): void {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (!document.querySelector("[role=dialog][data-open]")) setControls(controlsOnPage());
    }
    addEventListener("keydown", openPalette);
    return () => removeEventListener("keydown", openPalette);
  }, []);
  const inbox = useLive(WaitingDocument, {}, { on: changesAttention, every: readReportEvery }).data;
  // The report lists only the first questions, so they are counted separately.
  const others = inbox?.report.attention.filter(({ kind }) => kind !== "QUESTION") ?? [];
  // Work to review is no fault, so it must not hide that something else has come up.
  const reviews = others.filter(({ kind }) => kind === "REVIEW").length;
  const waiting = (inbox?.interventions.totalCount ?? 0) + others.length - reviews;
  useWaitingInTitle(waiting);
  useHotkeys({
    ...Object.fromEntries(places.map((place) => [`g ${place.key}`, () => go(place.to)])),
    c: viewer.canAct ? () => go("/tasks/new") : undefined,
    "?": () => setShowsShortcuts(true),
  });

  return (
    <div className={styles.shell}>
      <a className={styles.skip} href="#page">
        Skip to the page
      </a>
      <nav className={styles.nav} aria-label="Main">
        <div className={styles.workspace}>
          <img src={icon} alt="" width={22} height={22} />
          <span className="truncate">{viewer.workspace.name}</span>
        </div>
        {places.map(({ to, label, icon: Icon }) => (
          <Link key={to} to={to} className={styles.place} aria-current={path.startsWith(to) ? "page" : undefined}>
            <Icon />
            {label}
            {to === "/inbox" && waiting > 0 && <span className={styles.count}> {waiting}</span>}
            {to === "/inbox" && waiting === 0 && reviews > 0 && (
              <span className={styles.count} data-quiet>
                {" "}
                {reviews}
                <span className="unseen"> to review</span>
              </span>
            )}
          </Link>
        ))}
        <div className={styles.foot}>
          <button type="button" className={styles.place} onClick={() => setControls(controlsOnPage())}>
            <Command />
            Go to, or do
          </button>
          <button type="button" className={styles.place} onClick={() => setShowsShortcuts(true)}>
            <Keyboard />
            Shortcuts
          </button>
          <a className={styles.place} href="/playground">
            <Code />
            API playground
          </a>
          <Link to="/settings" className={styles.place}>
            <span className={styles.avatar} aria-hidden>
              {[...viewer.actor.name][0]}
            </span>
            <span className="truncate">{viewer.actor.name}</span>
          </Link>
        </div>
      </nav>
      <main id="page" className={styles.main} tabIndex={-1}>
        <ConnectionNotice />
        <Boundary at={path}>
          <Suspense fallback={<Loading />}>{children}</Suspense>
        </Boundary>
        <Suspense>{controls && <Palette controls={controls} onClose={() => setControls(undefined)} />}</Suspense>
        {showsShortcuts && <Shortcuts onClose={() => setShowsShortcuts(false)} />}
      </main>
    </div>
  );
}
