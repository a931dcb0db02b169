import { api, ok } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { Loaded } from "../../ui/states";
import { Details, Heading } from "../parts/layout";
import { words } from "../parts/texts";

const t = localised(
  {
    title: "Who may create bots",
    hint: "By asking in a chat: owners, those marked above, and those whom new_bots names in the configuration.",
    people: "People",
    roles: "Roles",
    model: "Model of a new bot",
    tools: "Tools on offer",
    hosts: "Hosts on offer",
  },
  {
    title: "谁可以创建机器人",
    hint: "可以在聊天中请求创建的人：所有者、上面标记的人，以及配置中 new_bots 指定的人。",
    people: "人员",
    roles: "角色",
    model: "新机器人的模型",
    tools: "可授予的工具",
    hosts: "可使用的主机",
  },
);

export function Creators() {
  const load = useLoad(() => ok(api.GET("/api/v1/bot-options")));
  const all = (names: string[]) => names.join(", ") || words.none;
  return (
    <>
      <Heading title={t.title} hint={t.hint} />
      <Loaded load={load}>
        {({ new_bots: rules }) => (
          <div class="panel">
            <Details
              of={[
                [t.people, all(rules.people)],
                [t.roles, all(rules.roles)],
                [t.model, rules.model],
                [t.tools, all(rules.tools)],
                [t.hosts, all(rules.hosts)],
              ]}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
