import { useState } from "react";
import { useTranslation } from "react-i18next";
import { isList, isObject, pretty } from "../api/json.js";
import { useMe } from "../api/queries.js";
import type { AgentView, Json, JsonSchema } from "../api/types.js";
import { fieldOf, keyOf } from "../form/fields.js";
import { useWord } from "../i18n/word.js";
import { href } from "../shell/route.js";
import { Chips, Fact, Facts, Section } from "../ui/facts.js";
import { Notice } from "../ui/states.js";
import { Code, JsonSwitch } from "../ui/value.js";

export function Effect({ effect }: { effect: NonNullable<AgentView["effect"]> }) {
  const { t } = useTranslation();
  return (
    <span className="chip" data-tone={effect === "read" ? undefined : "warn"}>
      {t(`effect.${effect}`)}
    </span>
  );
}

export function Health({ health }: Pick<AgentView, "health">) {
  const { t } = useTranslation();
  return (
    <span className="chip" data-tone={health.status === "healthy" ? "good" : "bad"}>
      {t(`health.${health.status}`)}
    </span>
  );
}

export function Contract({ agent, agents }: { agent: AgentView; agents: readonly AgentView[] }) {
  const { t } = useTranslation();
  const word = useWord();
  const mayAsk = useMe().roles.includes("requester");
  const { name, kind, description, health, effect, scopes, uses, exposed, tags, registered } = agent;
  const users = agents.filter((one) => one.uses.includes(name)).map((one) => one.name);
  return (
    <article className="contract">
      <div className="spread">
        <div className="actions">
          <h2>{name}</h2>
          <Health health={health} />
        </div>
        {exposed && (
          <div className="actions">
            <a className="button quiet" href={href("runs", undefined, { name })}>
              {t("nav.runs")}
            </a>
            {mayAsk && (
              <a className="button" href={href("ask", undefined, { to: name })}>
                {t("nav.ask")}
              </a>
            )}
          </div>
        )}
      </div>
      <p>{description}</p>
      {health.reason && <Notice tone="warn">{health.reason}</Notice>}
      <Facts>
        <Fact name={t("task.kind")}>{word("kind", kind)}</Fact>
        <Fact name={t("agents.effect")}>{effect && <Effect effect={effect} />}</Fact>
        <Fact name={t("common.model")}>{agent.model}</Fact>
        <Fact name={t("agents.version")}>{agent.version}</Fact>
        <Fact name={t("agents.tags")}>{tags && tags.length > 0 && <Chips items={tags} />}</Fact>
        <Fact name={t("agents.owner")}>{registered?.owner}</Fact>
        <Fact name={t("agents.replicas")}>
          {registered && (
            <Chips items={registered.replicas.map(({ id, status }) => `${id} · ${t(`health.${status}`)}`)} />
          )}
        </Fact>
        <Fact name={t("agents.declines")}>{agent.declines}</Fact>
        <Fact name={t("agents.account")}>{agent.account}</Fact>
        <Fact name={t("common.scopes")}>{scopes.length > 0 && <Chips items={scopes} />}</Fact>
        <Fact name={t("agents.uses")}>{uses.length > 0 && <Links names={uses} />}</Fact>
        <Fact name={t("agents.usedBy")}>{users.length > 0 && <Links names={users} />}</Fact>
      </Facts>
      <Schema title={t("common.input")} schema={agent.input} />
      <Schema title={t("common.output")} schema={agent.output} />
    </article>
  );
}

function Links({ names }: { names: readonly string[] }) {
  return (
    <span className="chips">
      {[...new Set(names)].map((name) => (
        <a key={name} className="chip" href={href("agents", name)}>
          {name}
        </a>
      ))}
    </span>
  );
}

function Schema({ title, schema }: { title: string; schema?: JsonSchema }) {
  const { t } = useTranslation();
  const [raw, setRaw] = useState(false);
  const root = schema && fieldOf(schema);
  const demanded = isList(schema?.required) ? schema.required : [];
  return (
    <Section title={title} aside={schema && <JsonSwitch on={raw} onChange={setRaw} />}>
      {!schema && <p className="muted">{t("agents.anything")}</p>}
      {schema && raw && <Code text={pretty(schema)} />}
      {!raw && root && root.kind !== "group" && <code>{typeOf(schema)}</code>}
      {!raw && root?.kind === "group" && (
        <Facts>
          {root.fields.map((field) => (
            <Fact key={field.id} name={keyOf(field)}>
              <code>{typeOf(field.schema)}</code>{" "}
              {!demanded.includes(keyOf(field)) && <small>{t("form.optional")}</small>}
              {field.hint && <p className="muted">{field.hint}</p>}
            </Fact>
          ))}
        </Facts>
      )}
    </Section>
  );
}

/** One level of a schema, as TypeScript would write it. */
function typeOf(schema: Json | undefined): string {
  if (!isObject(schema)) return "any";
  const { type, items, properties } = schema;
  const options = schema.anyOf ?? schema.oneOf;
  if (isList(schema.enum)) return schema.enum.map((one) => JSON.stringify(one)).join(" | ");
  if (isList(options)) return options.map(typeOf).join(" | ");
  if (type === "array") return `${typeOf(items)}[]`;
  if (isObject(properties)) return `{ ${Object.keys(properties).join(", ")} }`;
  return isList(type) ? type.join(" | ") : String(type ?? "any");
}
