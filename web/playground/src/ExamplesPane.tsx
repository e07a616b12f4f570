import "./examples.css";
import { type GraphiQLPlugin, useEditorContext } from "@graphiql/react";
import { flushSync } from "react-dom";
import { type Example, examples } from "./examples";
import { remembered, sources } from "./remembered";
import { useStore } from "./store";

/** The side pane that reopens examples and shows what each `{{name}}` stands for. */
export const examplesPlugin: GraphiQLPlugin = { title: "Examples", icon: ListIcon, content: ExamplesPane };

function ExamplesPane() {
  const values = useStore(remembered);
  const editor = useEditorContext({ nonNull: true });

  function open({ query, variables, headers }: Example) {
    const index = editor.tabs.findIndex((tab) => tab.query === query);
    if (index >= 0) {
      editor.changeTab(index);
      return;
    }
    flushSync(editor.addTab);
    editor.queryEditor?.setValue(query);
    editor.variableEditor?.setValue(variables);
    editor.headerEditor?.setValue(headers);
  }

  return (
    <section className="examples" aria-label="Examples">
      <h2>Examples</h2>
      <p>Run them in order to take one task from start to finish.</p>
      <ol>
        {examples.map((example) => (
          <li key={example.name}>
            <button type="button" onClick={() => open(example)}>
              {example.name}
            </button>
          </li>
        ))}
      </ol>
      <h3>Remembered values</h3>
      <p>In Variables and Headers, these stand for the latest value that a result gave.</p>
      <dl>
        {Object.entries(sources).map(([name, { example }]) => (
          <div key={name}>
            <dt>{`{{${name}}}`}</dt>
            <dd>{shown(name, values?.[name]) ?? `Run ${example}`}</dd>
          </div>
        ))}
      </dl>
      <a href="/playground/licenses.txt" target="_blank" rel="noreferrer">
        Third-party licences
      </a>
    </section>
  );
}

function ListIcon() {
  return (
    <svg viewBox="0 0 20 20" fill="none" stroke="currentColor" strokeWidth="1.25" aria-hidden="true">
      <path d="m1 4 2 2 3-4M9 4h11M1 10.5l2 2 3-4M9 10.5h11M1 17l2 2 3-4M9 17h11" />
    </svg>
  );
}

function shown(name: string, value: string | undefined): string | undefined {
  return value && name === "botToken" ? "••••••••" : value;
}
