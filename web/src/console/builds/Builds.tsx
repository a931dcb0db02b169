import { Package, RefreshCw } from "lucide-preact";
import { api, me, ok, type Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import { href } from "../../route";
import { IconButton } from "../../ui/Button";
import { Empty } from "../../ui/states";
import { Back, Heading, When } from "../parts/layout";
import { Paged, usePages } from "../parts/paging";
import { platformTitle, titles, words } from "../parts/texts";
import { authorOf } from "../tasks/states";
import { BuildPage } from "./BuildPage";
import { modes, shared } from "./texts";
import { Verified } from "./Verified";

type Build = Schemas["Build"];

const t = localised(
  {
    everyones: "The software that was delivered. A version stays until an owner deletes it.",
    yours: "The software that was built for you, here and on the platforms that you have linked.",
    all: "All builds",
    versions: "All versions",
    empty: "No versions",
    emptyHint: "Ask the concierge for software, and reply to its report to have it built.",
  },
  {
    everyones: "已交付的软件。每个版本都会保留，直到所有者将其删除。",
    yours: "在这里以及已关联平台上为你构建的软件。",
    all: "全部构建",
    versions: "全部版本",
    empty: "没有版本",
    emptyHint: "向管家提出软件需求，再回复它的报告即可开始构建。",
  },
);

export function Builds({ subject, view }: { subject?: string; view?: string }) {
  return subject && view ? <BuildPage project={subject} version={Number(view)} /> : <List project={subject} />;
}

function List({ project }: { project?: string }) {
  const pages = usePages(async (cursor) => {
    const { builds, next } = await ok(api.GET("/api/v1/builds", { params: { query: { project, cursor } } }));
    return { items: builds, next };
  }, project ?? "");
  const empty = (
    <Empty icon={Package} title={t.empty}>
      <p>{t.emptyHint}</p>
    </Empty>
  );
  return (
    <>
      {project && <Back to="builds">{t.all}</Back>}
      <Heading title={project ? t.versions : titles.builds} hint={me.value?.owner ? t.everyones : t.yours}>
        <IconButton icon={RefreshCw} label={words.refresh} onClick={pages.reload} />
      </Heading>
      <Paged pages={pages} empty={empty}>
        {(builds) =>
          latestOfEach(builds).map((latest) => (
            <div key={latest.project} class="console-project">
              <div class="row">
                <h3 class="grow console-card">{latest.name}</h3>
                {!project && <a href={href("console", "builds", latest.project)}>{t.versions}</a>}
              </div>
              <ul class="console-list" aria-label={latest.name}>
                {builds
                  .filter((build) => build.project === latest.project)
                  .map((build) => (
                    <Row key={build.version} build={build} />
                  ))}
              </ul>
            </div>
          ))
        }
      </Paged>
    </>
  );
}

function Row({ build }: { build: Build }) {
  return (
    <li>
      <a class="console-row" href={href("console", "builds", build.project, build.version)}>
        <div class="grow">
          <p class="console-name">{shared.version(build.version)}</p>
          <p class="muted">{[modes[build.mode], authorOf(build), platformTitle(build.platform)].join(" · ")}</p>
        </div>
        <div class="console-aside muted">
          <Verified build={build} />
          <When at={build.at} />
        </div>
      </a>
    </li>
  );
}

const latestOfEach = (builds: Build[]) =>
  builds.filter((build) => builds.find(({ project }) => project === build.project) === build);
