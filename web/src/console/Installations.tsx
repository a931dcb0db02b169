import { Plug, Unlink } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { localised } from "../preferences/language";
import { Avatar } from "../ui/Avatar";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Empty, Loaded } from "../ui/states";
import { toast } from "../ui/toasts";
import { ago } from "./parts/figures";
import { Heading } from "./parts/layout";
import { allInstallations } from "./parts/lists";
import { type Names, useNames } from "./parts/names";
import { platformTitle, titles } from "./parts/texts";

type Installation = Schemas["Installation"];

const TONES = { configured: "success", invited: "success", left: "", revoked: "danger", unlinked: "" };

const states = localised<Record<Installation["state"], string>>(
  { configured: "Configured", invited: "Invited", left: "Bot removed", revoked: "Token revoked", unlinked: "Unlinked" },
  { configured: "已配置", invited: "已邀请", left: "机器人已被移除", revoked: "令牌已撤销", unlinked: "已解除关联" },
);

const t = localised(
  {
    hint: "The workspaces, servers and chats that can reach your bots. To unlink a configured one, edit threadcrew.yaml.",
    empty: "Only the web chat so far",
    emptyHint: "To add a chat platform, such as Slack, begin with:",
    owners: (owners: string) => `Owners: ${owners}`,
    unlink: "Unlink",
    unlinkTitle: (name: string) => `Unlink ${name}?`,
    unlinkHint:
      "Its unfinished tasks are stopped, and no host works for it any more. It needs a new invitation to return.",
    unlinked: (name: string) => `Unlinked ${name}.`,
  },
  {
    hint: "可以使用机器人的工作区、服务器和聊天。已配置的需在 threadcrew.yaml 中解除关联。",
    empty: "目前只有网页聊天",
    emptyHint: "要添加聊天平台（如 Slack），请先执行：",
    owners: (owners: string) => `所有者：${owners}`,
    unlink: "解除关联",
    unlinkTitle: (name: string) => `解除与 ${name} 的关联？`,
    unlinkHint: "它未结束的任务会被停止，并从所有主机解绑。再次接入需要新的邀请。",
    unlinked: (name: string) => `已解除与 ${name} 的关联。`,
  },
);

export const nameOf = ({ name, id, platform }: Installation) =>
  name || `${platformTitle(platform)} ${id.slice(platform.length + 1)}`;

export function Installations() {
  const load = useLoad(allInstallations);
  const [chosen, choose] = useState<Installation>();
  const names = useNames(load.data?.flatMap(({ owners }) => owners));
  async function unlink(installation: Installation) {
    const path = { installation: installation.id };
    await ok(api.DELETE("/api/v1/installations/{installation}", { params: { path } })).finally(load.reload);
    toast(t.unlinked(nameOf(installation)));
  }
  return (
    <>
      <Heading title={titles.installations} hint={t.hint} />
      <Loaded load={load}>
        {(installations) =>
          installations.length ? (
            <ul class="console-list">
              {installations.map((each) => (
                <Row key={each.id} installation={each} names={names} onUnlink={() => choose(each)} />
              ))}
            </ul>
          ) : (
            <Empty icon={Plug} title={t.empty}>
              <p>
                {t.emptyHint} <code class="console-command">threadcrew connect slack</code>
              </p>
            </Empty>
          )
        }
      </Loaded>
      {chosen && (
        <Confirm
          title={t.unlinkTitle(nameOf(chosen))}
          action={t.unlink}
          onConfirm={() => unlink(chosen)}
          onClose={() => choose(undefined)}
        >
          {t.unlinkHint}
        </Confirm>
      )}
    </>
  );
}

function Row({ installation, names, onUnlink }: { installation: Installation; names: Names; onUnlink: () => void }) {
  const { id, platform, state, since, owners } = installation;
  const notes = [id, since && ago(since), owners.length && t.owners(owners.map(names.person).join(", "))];
  return (
    <li class="console-row">
      <Avatar id={platform} name={platform} icon={Plug} />
      <div class="grow">
        <p class="console-title">
          <span class="console-name">{nameOf(installation)}</span>
          <span class={`badge ${TONES[state]}`}>{states[state]}</span>
        </p>
        <p class="muted">{notes.filter(Boolean).join(" · ")}</p>
      </div>
      {state === "invited" && (
        <Button small icon={Unlink} onClick={onUnlink}>
          {t.unlink}
        </Button>
      )}
    </li>
  );
}
