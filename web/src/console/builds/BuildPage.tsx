import { Eye, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, me, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { go, href } from "../../route";
import { Button } from "../../ui/Button";
import { Confirm } from "../../ui/Dialog";
import { toast } from "../../ui/toasts";
import { Found, isMissing } from "../parts/Found";
import { count, moment } from "../parts/figures";
import { Back, Details } from "../parts/layout";
import { platformTitle, words } from "../parts/texts";
import { authorOf } from "../tasks/states";
import { Contract } from "./Contract";
import { Files, Screenshots } from "./Files";
import { Findings } from "./Findings";
import { modes, shared } from "./texts";
import { Verified } from "./Verified";

type Whole = Schemas["WholeBuild"];

const ROUTE = "/api/v1/builds/{project}/versions/{version}";

const t = localised(
  {
    all: "All builds",
    missing: "There is no such version",
    missingHint: "It may be someone else's, or an owner has deleted it.",
    open: "Open a new preview",
    opened: "The preview is open.",
    delete: "Delete",
    deleteTitle: (which: string) => `Delete ${which}?`,
    deleteAction: "Delete the version",
    deleteHint:
      "Its files are deleted for good, from the web chat too, and its preview stops opening. What is published stays.",
    deleted: "The version is deleted.",
    unverified: "Its host could not tell whether it works.",
    author: "Author",
    task: "The task that built it",
    delivered: "Delivered",
    mode: "As",
    rounds: "Rounds",
    publication: "Published at",
    unpublished: "Publishing failed",
    preview: "Preview",
    until: (when: string) => `Anyone with this address can open it until ${when}.`,
    expired: "It no longer opens.",
    results: (host: string) => `Checked by the host ${host}`,
  },
  {
    all: "全部构建",
    missing: "没有这个版本",
    missingHint: "它可能属于别人，或已被所有者删除。",
    open: "开启新的预览",
    opened: "预览已开启。",
    delete: "删除",
    deleteTitle: (which: string) => `删除 ${which}？`,
    deleteAction: "删除版本",
    deleteHint: "它的文件将被永久删除（包括网页聊天中的），预览也将无法打开。已发布的内容不受影响。",
    deleted: "版本已删除。",
    unverified: "主机无法判断它能否正常运行。",
    author: "发起人",
    task: "构建它的任务",
    delivered: "交付时间",
    mode: "交付方式",
    rounds: "轮数",
    publication: "发布地址",
    unpublished: "发布失败",
    preview: "预览",
    until: (when: string) => `${when} 之前，任何知道此地址的人都能打开。`,
    expired: "已无法打开。",
    results: (host: string) => `主机 ${host} 的检查结果`,
  },
);

export function BuildPage({ project, version }: { project: string; version: number }) {
  const params = { path: { project, version } };
  const load = useLoad(() => ok(api.GET(ROUTE, { params })), `${project}/${version}`);
  const [isAsking, setAsking] = useState(false);
  const build = load.data?.build;

  async function openPreview() {
    await ok(api.POST(`${ROUTE}/preview`, { params })).finally(load.reload);
    toast(t.opened);
  }

  async function remove() {
    await ok(api.DELETE(ROUTE, { params }));
    toast(t.deleted);
    go("console", "builds");
  }

  return (
    <>
      <Back to="builds">{t.all}</Back>
      {build && !isMissing(load) && (
        <div class="console-heading">
          <h2>{shared.titled(build.name, version)}</h2>
          <span class="console-state">
            <Verified build={build} />
          </span>
          <div class="row">
            {load.data?.may_preview && (
              <Button kind="primary" icon={Eye} onClick={openPreview}>
                {t.open}
              </Button>
            )}
            {me.value?.owner && (
              <Button icon={Trash2} onClick={() => setAsking(true)}>
                {t.delete}
              </Button>
            )}
          </div>
        </div>
      )}
      <Found load={load} texts={t}>
        {(whole) => <Delivered whole={whole} />}
      </Found>
      {build && isAsking && (
        <Confirm
          title={t.deleteTitle(shared.titled(build.name, version))}
          action={t.deleteAction}
          onConfirm={remove}
          onClose={() => setAsking(false)}
        >
          {t.deleteHint}
        </Confirm>
      )}
    </>
  );
}

function Delivered({ whole }: { whole: Whole }) {
  const { build, contract, preview, publication } = whole;
  const task = <a href={href("console", "tasks", build.task)}>{t.task}</a>;
  return (
    <>
      {build.coverage === "none" && <p class="console-note">{t.unverified}</p>}
      <div class="panel">
        <Details
          of={[
            [t.author, `${authorOf(build)} · ${platformTitle(build.platform)}`],
            [t.delivered, moment(build.at)],
            [t.mode, modes[build.mode]],
            [words.task, task],
            [t.rounds, count(whole.rounds)],
            [t.publication, publication && <Address url={publication} />],
            [t.unpublished, whole.unpublished],
            [t.preview, preview && <Preview preview={preview} />],
          ]}
        />
      </div>
      <Files whole={whole} />
      <div class="panel stack">
        <h3>{t.results(contract.host)}</h3>
        <Findings of={whole.findings} label={t.results(contract.host)} />
        <Screenshots whole={whole} />
      </div>
      <Contract contract={contract} features={whole.features} />
    </>
  );
}

function Preview({ preview: { url, expires_at } }: { preview: Schemas["Preview"] }) {
  if (!url) return <span class="muted">{t.expired}</span>;
  return (
    <>
      <Address url={url} />
      <small>{t.until(moment(expires_at))}</small>
    </>
  );
}

function Address({ url }: { url: string }) {
  return (
    <a href={url} target="_blank" rel="noopener noreferrer">
      {url}
    </a>
  );
}
