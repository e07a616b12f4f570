import { useQuery } from "@apollo/client/react";
import { type ReactNode, useEffect } from "react";
import { useLocation } from "wouter";
import { SignIn } from "./account/SignIn";
import { useFreshViewer, type Viewer, ViewerContext } from "./account/viewer";
import { codeOf } from "./api/errors";
import { follow } from "./api/feed";
import { StartDocument } from "./api/generated";
import { Routes } from "./Routes";
import { Shell } from "./shell/Shell";
import { Failure, Loading } from "./ui/States";

/** Shows the console to a person who is signed in, and the sign-in page to anyone else. */
export function App(): ReactNode {
  const [path] = useLocation();
  return path === "/sign-in" ? <SignIn /> : <SignedIn />;
}

function SignedIn(): ReactNode {
  // No page queries anything before this cursor is read, so no change can be missed between a query and the
  // subscription.
  const { data, error, refetch } = useQuery(StartDocument, { fetchPolicy: "no-cache" });
  const cursor = data?.eventCursor;
  useEffect(() => (cursor ? follow(cursor) : undefined), [cursor]);

  if (codeOf(error) === "UNAUTHENTICATED") return <SignIn />;
  if (!data) return <main>{error ? <Failure error={error} retry={refetch} /> : <Loading />}</main>;
  return <Console viewer={data.viewer} />;
}

function Console({ viewer }: { viewer: Viewer }): ReactNode {
  return (
    <ViewerContext value={useFreshViewer(viewer)}>
      <Shell>
        <Routes />
      </Shell>
    </ViewerContext>
  );
}
