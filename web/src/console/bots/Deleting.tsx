import { api, ok } from "../../api/client";
import { everyPage } from "../../api/everyPage";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { common } from "../../texts/common";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Loaded } from "../../ui/states";
import { useNames } from "../parts/names";
import { spoken } from "../tasks/states";

const t = localised(
  {
    title: (name: string) => `Delete ${name}?`,
    action: "Delete the bot",
    hint: "Its versions, memory and workspace are deleted too, and it leaves every room. This cannot be undone.",
    none: "No schedule names it.",
    stopping: "These schedules will stop:",
  },
  {
    title: (name: string) => `删除 ${name}？`,
    action: "删除机器人",
    hint: "它的版本、记忆和工作区会一并删除，并退出所有房间。此操作无法撤销。",
    none: "没有定时任务指定它。",
    stopping: "以下定时任务将会停止：",
  },
);

/** Asks before a bot is deleted, once it knows which schedules need that bot. */
export function Deleting({ bot, onConfirm, onClose }: { bot: string; onConfirm: () => unknown; onClose: () => void }) {
  const load = useLoad(() =>
    everyPage(async (cursor) => {
      const query = { bot, cursor, language: spoken() } as const;
      const { schedules, next } = await ok(api.GET("/api/v1/schedules", { params: { query } }));
      return { items: schedules, next };
    }),
  );
  const names = useNames(load.data?.map(({ author }) => author));
  return (
    <Dialog title={t.title(bot)} onClose={onClose}>
      <p class="muted">{t.hint}</p>
      <Loaded load={load}>
        {(schedules) =>
          schedules.length ? (
            <>
              <p>{t.stopping}</p>
              <ul class="console-list">
                {schedules.map(({ id, request, when, author, room }) => (
                  <li key={id} class="console-row">
                    <div class="grow">
                      <p>{request}</p>
                      <p class="muted">{[when, names.person(author), names.room(room)].join(" · ")}</p>
                    </div>
                  </li>
                ))}
              </ul>
            </>
          ) : (
            <p class="muted">{t.none}</p>
          )
        }
      </Loaded>
      <div class="actions">
        <Button onClick={onClose}>{common.cancel}</Button>
        <Button kind="danger" disabled={!load.data} onClick={onConfirm}>
          {t.action}
        </Button>
      </div>
    </Dialog>
  );
}
