import { GraphiQL } from "graphiql";
import { AccountBar } from "./AccountBar";
import { examplesPlugin } from "./ExamplesPane";
import { editorStorage } from "./editor-storage";
import { examples } from "./examples";
import { Feed } from "./Feed";
import { fetcher } from "./fetcher";

const plugins = [examplesPlugin];

/** The whole page. */
export function Playground() {
  return (
    <>
      <AccountBar />
      <main>
        <GraphiQL
          fetcher={fetcher}
          storage={editorStorage}
          plugins={plugins}
          defaultTabs={examples}
          defaultQuery={"# Ctrl+Space completes a field, and Ctrl+Enter runs the operation.\n"}
          defaultEditorToolsVisibility="variables"
          shouldPersistHeaders
          showPersistHeadersSettings={false}
          schemaDescription
          inputValueDeprecation
        >
          <GraphiQL.Footer>
            <Feed />
          </GraphiQL.Footer>
        </GraphiQL>
      </main>
    </>
  );
}
