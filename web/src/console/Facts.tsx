import { Lightbulb, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { ApiError, api, ok, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { localised } from "../preferences/language";
import { Button, IconButton } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Empty, Loaded } from "../ui/states";
import { nameOf } from "./Installations";
import { Line } from "./parts/fields";
import { Heading } from "./parts/layout";
import { allInstallations } from "./parts/lists";
import { WEB_CHAT } from "./parts/names";
import { platformTitle, titles } from "./parts/texts";

type Fact = Schemas["Fact"];

const LONGEST = 500;

const t = localised(
  {
    hint: "What every bot in an installation is told with each request. Anyone there can list them.",
    installation: "Installation",
    fact: "New fact",
    example: "Our fiscal year starts in April.",
    add: "Remember",
    empty: "No facts here yet",
    emptyHint: "Add what you would otherwise have to repeat: names, conventions, deadlines.",
    used: (used: number, most: number) => `${used} of ${most} facts`,
    forget: "Forget",
    forgetOne: (number: number) => `Forget fact ${number}`,
  },
  {
    hint: "每次请求都会告知该安装中所有机器人的内容。那里的任何人都可以查看。",
    installation: "安装",
    fact: "新的事实",
    example: "我们的财年从四月开始。",
    add: "记住",
    empty: "这里还没有事实",
    emptyHint: "添加那些不想反复说明的内容：名称、约定、截止日期。",
    used: (used: number, most: number) => `${used} / ${most} 条事实`,
    forget: "忘记",
    forgetOne: (number: number) => `忘记第 ${number} 条事实`,
  },
);

export function Facts() {
  const installations = useLoad(allInstallations);
  const [installation, choose] = useState(WEB_CHAT);
  return (
    <>
      <Heading title={titles.facts} hint={t.hint} />
      <Loaded load={installations}>
        {(all) => (
          <>
            <label class="field console-narrow">
              <span>{t.installation}</span>
              <select value={installation} onChange={(event) => choose(event.currentTarget.value)}>
                <option value={WEB_CHAT}>{platformTitle("web")}</option>
                {all
                  .filter(({ state }) => state === "configured" || state === "invited")
                  .map((each) => (
                    <option key={each.id} value={each.id}>
                      {nameOf(each)}
                    </option>
                  ))}
              </select>
            </label>
            <FactsOf key={installation} installation={installation} />
          </>
        )}
      </Loaded>
    </>
  );
}

function FactsOf({ installation }: { installation: string }) {
  const params = { path: { installation } };
  const load = useLoad(() => ok(api.GET("/api/v1/installations/{installation}/facts", { params })));
  const [text, setText] = useState("");
  const [chosen, choose] = useState<Fact>();

  async function remember() {
    await ok(api.POST("/api/v1/installations/{installation}/facts", { params, body: { text } })).finally(load.reload);
    setText((typed) => (typed === text ? "" : typed));
  }

  /** One that was forgotten elsewhere is gone all the same. */
  async function forget({ number }: Fact) {
    const params = { path: { installation, number } };
    try {
      await ok(api.DELETE("/api/v1/installations/{installation}/facts/{number}", { params }));
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "forget_which")) throw error;
    } finally {
      load.reload();
    }
  }

  return (
    <>
      <Form class="field-row" onSubmit={remember}>
        <Line required label={t.fact} name="text" example={t.example} most={LONGEST} value={text} onInput={setText} />
        <Button type="submit" kind="primary">
          {t.add}
        </Button>
      </Form>
      <Loaded load={load}>
        {({ facts, most }) =>
          facts.length ? (
            <>
              <ul class="console-list">
                {facts.map((fact) => (
                  <li key={fact.number} class="console-row">
                    <span class="badge">{fact.number}</span>
                    <div class="grow">
                      <p>{fact.text}</p>
                      <p class="muted">{fact.authors_name}</p>
                    </div>
                    <IconButton icon={Trash2} label={t.forgetOne(fact.number)} onClick={() => choose(fact)} />
                  </li>
                ))}
              </ul>
              <p class="muted">{t.used(facts.length, most)}</p>
            </>
          ) : (
            <Empty icon={Lightbulb} title={t.empty}>
              <p>{t.emptyHint}</p>
            </Empty>
          )
        }
      </Loaded>
      {chosen && (
        <Confirm
          title={t.forgetOne(chosen.number)}
          action={t.forget}
          onConfirm={() => forget(chosen)}
          onClose={() => choose(undefined)}
        >
          {chosen.text}
        </Confirm>
      )}
    </>
  );
}
