import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { api, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { Fault, Field } from "../../ui/Field";
import { Loaded } from "../../ui/states";
import { Check, Lines } from "../parts/fields";
import { Access, Approvers } from "./Access";
import type { Editing } from "./definition";
import { Knowledge, Skills } from "./Materials";
import { Outside } from "./Outside";
import { Tools } from "./Tools";
import { aspects, shared } from "./texts";

const [LONGEST_CARD, LONGEST_PERSONA] = [2_000, 100_000];

const t = localised(
  {
    what: "What it is",
    whatHint: "A task that is running keeps the version that it began with.",
    cardHint: "What it is good at. People and the planner choose it by this.",
    personaHint: "Its instructions: how it works, and how it sounds.",
    remembers: "Keep a long-term memory",
    remembersHint: "What it learns stays with the room that it learnt it in. Turning this off deletes nothing.",
    onHost: (host: string) => `It runs on the host ${host}, whose agent brings its own model and tools.`,
    toolsHint: "It can use only the ticked tools. The configuration names the search provider and the servers.",
    skillsHint: "Instructions for one kind of job. It sees each description, and reads a skill when it needs it.",
    knowledgeHint: "Text documents that it can search and cite.",
    access: "Access",
    accessHint: "A change here takes effect at once.",
    outsideHint: "With neither ticked it is private, and no peer learns of it.",
  },
  {
    what: "基本信息",
    whatHint: "正在运行的任务会沿用它开始时的版本。",
    cardHint: "它擅长什么。大家和规划器据此挑选它。",
    personaHint: "给它的指令：如何工作，用什么语气。",
    remembers: "保留长期记忆",
    remembersHint: "它学到的内容只留在学到它的房间。关闭此项不会删除任何内容。",
    onHost: (host: string) => `它在主机 ${host} 上运行，使用那里的智能体自带的模型和工具。`,
    toolsHint: "它只能使用勾选的工具。搜索服务和服务器在配置中指定。",
    skillsHint: "针对某类工作的说明。它会看到每项技能的描述，需要时再读取全文。",
    knowledgeHint: "它可以检索并引用的文本文档。",
    access: "访问权限",
    accessHint: "此处的修改立即生效。",
    outsideHint: "两项都不勾选即为私有，任何对等部署都不会知道它。",
  },
);

interface Props extends Editing {
  host: string | null;
  takesMaterials: boolean;
  /** The concierge has no card, and no access rules but its approvers. */
  isBuiltIn?: boolean;
}

export function Fields({ host, takesMaterials, isBuiltIn, ...editing }: Props) {
  const { value, change } = editing;
  const options = useLoad(() => ok(api.GET("/api/v1/bot-options")));
  return (
    <Loaded load={options}>
      {({ models, tools }) => (
        <>
          <Group title={t.what} hint={t.whatHint}>
            {!isBuiltIn && (
              <Lines
                name="definition.card"
                label={aspects.card}
                hint={t.cardHint}
                rows={2}
                most={LONGEST_CARD}
                value={value.card}
                onInput={(card) => change({ card })}
              />
            )}
            <Lines
              name="definition.instructions"
              label={aspects.instructions}
              hint={t.personaHint}
              rows={8}
              most={LONGEST_PERSONA}
              value={value.instructions}
              onInput={(instructions) => change({ instructions })}
            />
            {host ? (
              <p class="muted">{t.onHost(host)}</p>
            ) : (
              <>
                <Model models={models} {...editing} />
                <Check
                  label={t.remembers}
                  hint={t.remembersHint}
                  checked={value.memory}
                  onChange={(memory) => change({ memory })}
                />
              </>
            )}
          </Group>
          {!host && (
            <Group name="definition.tools" title={aspects.tools} hint={t.toolsHint}>
              <Tools options={tools} {...editing} />
            </Group>
          )}
          {takesMaterials && (
            <>
              <Group name="definition.skills" title={aspects.skills} hint={t.skillsHint}>
                <Skills {...editing} />
              </Group>
              <Group name="definition.knowledge" title={aspects.knowledge} hint={t.knowledgeHint}>
                <Knowledge {...editing} />
              </Group>
            </>
          )}
          <Group title={t.access} hint={t.accessHint}>
            {isBuiltIn ? <Approvers {...editing} /> : <Access {...editing} isOnHost={!!host} />}
          </Group>
          {!isBuiltIn && (
            <Group name="definition.outside" title={aspects.outside} hint={t.outsideHint}>
              <Outside {...editing} />
            </Group>
          )}
        </>
      )}
    </Loaded>
  );
}

interface GroupProps {
  title: string;
  hint: string;
  /** Of the part of the definition whose errors stand under it. */
  name?: string;
  children: ComponentChildren;
}

function Group({ title, hint, name, children }: GroupProps) {
  const heading = useId();
  return (
    <section class="panel console-group" aria-labelledby={heading}>
      <div>
        <h3 id={heading}>{title}</h3>
        <p class="muted">{hint}</p>
      </div>
      <div class="stack">
        {children}
        {name && <Fault name={name} />}
      </div>
    </section>
  );
}

function Model({ models, value, change }: Editing & { models: Schemas["ModelOption"][] }) {
  return (
    <Field name="definition.model" label={aspects.model}>
      {(ids) => (
        <select {...ids} value={value.model} onChange={(event) => change({ model: event.currentTarget.value })}>
          {models.map(({ name, model }) => (
            <option key={name} value={name}>
              {name} · {model ?? shared.demo}
            </option>
          ))}
          {!models.some(({ name }) => name === value.model) && <option value={value.model}>{value.model}</option>}
        </select>
      )}
    </Field>
  );
}
