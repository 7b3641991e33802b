import "./answer.css";
import { useTranslation } from "react-i18next";
import { proseOf } from "../api/json.js";
import { useIsViewer } from "../api/queries.js";
import type { Json } from "../api/types.js";
import { useFormats } from "../i18n/format.js";
import { Prose } from "../ui/prose.js";
import { Notice } from "../ui/states.js";
import { Text, Value } from "../ui/value.js";
import { Caveats } from "./caveats.js";
import { GiveFeedback } from "./feedback.js";
import type { LiveRun } from "./model/live.js";
import { answeringCall, type Tree } from "./model/tree.js";
import { Stopped } from "./stopped.js";
import { TaskLink } from "./task-link.js";

function Result({ value }: { value: Json }) {
  const prose = proseOf(value);
  return prose ? <Prose text={prose} /> : <Value value={value} />;
}

/** The answer as it is written, then as it stands, or why there is none. */
export function Answer({ run, tree }: { run: LiveRun; tree: Tree }) {
  const { t } = useTranslation();
  const { dateTime } = useFormats();
  const isViewer = useIsViewer();
  const { id, status, output, error, waits, stopped } = run;
  const call = answeringCall(tree, tree.root);
  const streamed = call && (call.partialText ?? run.texts.get(call.path)?.text);
  // The server stores feedback on an answer against the task that produced it. Only a viewer rates any other.
  const gaveAnswer = (path: string): boolean =>
    !isViewer || JSON.stringify(tree.tasks.get(path)?.output) === JSON.stringify(output);
  return (
    <div className="stack answer" aria-live="polite" aria-busy={status === "running"}>
      {output !== undefined ? <Result value={output} /> : streamed && <Prose text={streamed} />}
      {status === "running" && !streamed && <p className="working">{t("run.working")}</p>}
      {stopped && <Stopped stopped={stopped} />}
      {status === "cancelled" && !stopped && <p className="muted">{t("run.cancelled")}</p>}
      {error && status !== "cancelled" && !(stopped && error.code === "withdrawn") && (
        <Notice tone="bad">
          <Text text={error.message} /> {isViewer && error.path && <TaskLink path={error.path} />}
        </Notice>
      )}
      {status === "waiting" &&
        waits.slice(0, 5).map(({ path, signal, remote, until }) => (
          <Notice key={path} tone="info">
            {signal
              ? t("run.waitsForSignal", { signal })
              : remote
                ? t("run.waitsForRemote", { remote })
                : t("run.waitsUntil", { time: until && dateTime(until) })}
          </Notice>
        ))}
      <Caveats run={run} />
      {status === "done" && <GiveFeedback run={id} concerns={gaveAnswer} />}
    </div>
  );
}
