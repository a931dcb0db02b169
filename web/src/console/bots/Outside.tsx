import { api, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { Check, Names } from "../parts/fields";
import { ManyPicker } from "../parts/pickers";
import type { Editing } from "./definition";

type Rules = Schemas["OutsideRules"];

const LISTS = ["peers", "people", "rooms"] as const;
const EVERY_PEER = "*";
const GONE = ["removed", "withdrawn", "key_mismatch"];

const t = localised(
  {
    discoverable: "Discoverable",
    discoverableHint: "Peers find its name and its card in the directory. That lets nobody call it.",
    callable: "Callable",
    callableHint: "Peers can give it work. It runs here, with its own model and tools, and at your cost.",
  },
  {
    discoverable: "可被搜索",
    discoverableHint: "对等部署可以在目录中找到它的名称和名片，但不能因此调用它。",
    callable: "可被调用",
    callableHint: "对等部署可以交给它工作。它在这里运行，使用自己的模型和工具，费用由你承担。",
  },
);

const lists = localised(
  {
    peers: { all: "By every peer", label: "Peers that may call", hint: "Those that you have paired with." },
    people: { all: "By all their people", label: "Their people who may call", hint: "Such as acme/U012AB3CD." },
    rooms: { all: "From all their rooms", label: "Their rooms that may call", hint: "Such as acme/C012AB3CD." },
  },
  {
    peers: { all: "所有对等部署", label: "可调用的对等部署", hint: "已与你配对的部署。" },
    people: { all: "对方的所有人", label: "对方可调用的人员", hint: "例如 acme/U012AB3CD。" },
    rooms: { all: "对方的所有房间", label: "对方可调用的房间", hint: "例如 acme/C012AB3CD。" },
  },
);

/** Null if it allows all. Without a list of peers, they are those that the other two lists name. */
function listed(rules: Rules, list: (typeof LISTS)[number]): string[] | null {
  if (list !== "peers") return rules[list] ?? null;
  const named = [...(rules.people ?? []), ...(rules.rooms ?? [])].map((each) => each.replace(/\/.*/, ""));
  return rules.peers?.includes(EVERY_PEER) ? null : (rules.peers ?? [...new Set(named)]);
}

/** Empty for a private bot. */
export function summary(rules: Rules): string {
  const [{ discoverable, callable }, peers] = [rules, listed(rules, "peers")];
  const calling = peers ? `${t.callable} (${peers.join(", ") || "—"})` : t.callable;
  return [discoverable && t.discoverable, callable && calling].filter(Boolean).join(", ");
}

export function Outside({ value: { outside }, change }: Editing) {
  const set = (changes: Partial<Rules>) => change({ outside: { ...outside, ...changes } });
  const peers = useLoad(() => ok(api.GET("/api/v1/peers"))).data?.peers ?? [];
  const options = Object.fromEntries(peers.flatMap(({ name, state }) => (GONE.includes(state) ? [] : [[name, name]])));
  return (
    <>
      <Check
        label={t.discoverable}
        hint={t.discoverableHint}
        checked={!!outside.discoverable}
        onChange={(discoverable) => set({ discoverable })}
      />
      <Check
        label={t.callable}
        hint={t.callableHint}
        checked={!!outside.callable}
        onChange={(callable) => set({ callable })}
      />
      {outside.callable &&
        LISTS.map((list) => {
          const [{ all, label, hint }, names] = [lists[list], listed(outside, list)];
          const everyone = list === "peers" ? [EVERY_PEER] : null;
          const onChange = (given: string[]) => set({ [list]: given });
          const field = { name: `definition.outside.${list}`, label, hint, onChange };
          return (
            <div key={list} class="stack">
              <Check label={all} checked={!names} onChange={(isAll) => set({ [list]: isAll ? everyone : [] })} />
              {names && list === "peers" && <ManyPicker {...field} ids={names} options={options} />}
              {names && list !== "peers" && <Names {...field} names={names} />}
            </div>
          );
        })}
    </>
  );
}
