import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import { listed } from "../../texts/formats";
import { Check, Names } from "../parts/fields";
import type { Editing } from "./definition";

type Tool = Schemas["ToolOption"];

const t = localised(
  {
    // The API describes each built-in tool in English. Another language may translate that, by the tool's name.
    builtIn: {} as Record<string, string>,
    allAsk: "Each call needs an approval.",
    someAsk: (tools: string) => `Each call needs an approval, except those of ${tools}.`,
    only: (server: string) => `Or only these tools of ${server}`,
    gone: "The configuration no longer has it.",
  },
  {
    builtIn: { search: "搜索网络，无需审批。", fetch: "读取公开网页，无需审批。" },
    allAsk: "每次调用都需要审批。",
    someAsk: (tools: string) => `除 ${tools} 外，每次调用都需要审批。`,
    only: (server: string) => `或仅限 ${server} 的这些工具`,
    gone: "配置中已没有此工具。",
  },
);

const serverOf = (tool: string) => tool.split(".")[0];

export function Tools({ options, value: { tools }, change }: Editing & { options: Tool[] }) {
  const grant = (name: string, granted: string[]) =>
    change({ tools: [...tools.filter((tool) => serverOf(tool) !== name), ...granted] });
  const gone = tools.filter((tool) => !options.some(({ name }) => name === serverOf(tool)));
  return (
    <>
      {options.map((option) => {
        const { name } = option;
        return (
          <div key={name} class="console-tool">
            <Check
              label={name}
              hint={about(option)}
              checked={tools.includes(name)}
              onChange={(isGranted) => grant(name, isGranted ? [name] : [])}
            />
            {option.server && !tools.includes(name) && (
              <Names
                label={t.only(name)}
                names={tools.filter((tool) => serverOf(tool) === name).map((tool) => tool.slice(name.length + 1))}
                onChange={(some) =>
                  grant(
                    name,
                    some.map((tool) => `${name}.${tool}`),
                  )
                }
              />
            )}
          </div>
        );
      })}
      {gone.map((tool) => (
        <Check
          key={tool}
          label={tool}
          hint={t.gone}
          checked
          onChange={() => change({ tools: tools.filter((each) => each !== tool) })}
        />
      ))}
    </>
  );
}

function about({ name, server, about, read_only }: Tool): string {
  if (!server) return t.builtIn[name] ?? about;
  return [about, read_only.length ? t.someAsk(listed(read_only)) : t.allAsk].filter(Boolean).join(" ");
}
