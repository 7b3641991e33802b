import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { ThumbsDown, ThumbsUp } from "lucide-react";
import { useTranslation } from "react-i18next";
import { send } from "../api/client.js";
import { queries, useMe } from "../api/queries.js";
import type * as Api from "../api/types.js";
import { path } from "../api/urls.js";
import { Mishap } from "../ui/states.js";

const RATINGS = [
  { rating: "good", Icon: ThumbsUp },
  { rating: "bad", Icon: ThumbsDown },
] as const;

interface Props {
  readonly run: string;
  readonly task?: string;
  /** Whether feedback that is stored against this path belongs here. */
  concerns(path: string): boolean;
}

/** On one task, or without one on the run's answer. One click records it; a comment may follow. */
export function GiveFeedback({ run, task, concerns }: Props) {
  const { t } = useTranslation();
  const { user } = useMe();
  const client = useQueryClient();
  const given = useQuery(queries.feedback(run)).data?.feedback ?? [];
  const give = useMutation({
    mutationFn: (body: Api.GiveFeedback) =>
      send<Api.Feedback>("POST", path`runs/${run}/feedback`, { ...body, path: task }),
    onSuccess: () => client.invalidateQueries(queries.feedback(run)),
  });
  const relevant = given.filter((one) => concerns(one.path));
  const mine = give.data ?? relevant.find(({ by }) => by === user);
  const commenting = give.data && !give.variables.comment ? give.data.rating : undefined;

  return (
    <div className="feedback">
      <div className="actions">
        {RATINGS.map(({ rating, Icon }) => (
          <button
            key={rating}
            type="button"
            className="button quiet icon"
            title={t(`feedback.${rating}`)}
            aria-label={t(`feedback.${rating}`)}
            aria-pressed={mine?.rating === rating}
            onClick={() => give.mutate({ rating, comment: mine?.comment })}
          >
            <Icon />
          </button>
        ))}
        {give.isSuccess && <small>{t("feedback.thanks")}</small>}
      </div>
      {commenting && (
        <form
          className="inline-form"
          action={(form) => give.mutate({ rating: commenting, comment: String(form.get("comment")) })}
        >
          <input
            name="comment"
            required
            aria-label={t("feedback.comment")}
            placeholder={t("feedback.comment")}
          />
          <button type="submit" className="button">
            {t("common.send")}
          </button>
        </form>
      )}
      {relevant.map(
        ({ id, by, comment }) => comment && <small key={id}>{t("feedback.said", { by, comment })}</small>,
      )}
      <Mishap error={give.error} />
    </div>
  );
}
